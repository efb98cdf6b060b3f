#!/bin/bash
# Usage: sanitize.sh BUILD    Runs the tests that need a card under each tool of compute-sanitizer.
set -euo pipefail
build=$1
export TOPROPE_DEVICE=cuda
PATH=$(sed -n 's|^CUDAToolkit_NVCC_EXECUTABLE:.*=\(.*\)/nvcc$|\1|p' "$build/CMakeCache.txt"):$PATH

# The summary is read too, because cases run in child processes. The tests
# provoke errors of CUDA calls on purpose. A library's kernel can overrun what we give it, but
# its barriers are its own; the name of each of our kernels has that of its tr_cuda_ arguments.
check() {
    local log=$build/cuda/sanitizer.log only=()
    [ "$1" = memcheck ] || only=(--kernel-name kns=tr_cuda_)
    compute-sanitizer --tool "$1" "${only[@]}" --target-processes all --report-api-errors no \
        --error-exitcode 1 --log-file "$log" "${@:2}" || { cat "$log"; return 1; }
    grep -E 'SUMMARY: 0 (errors|hazards)' "$log" || { cat "$log"; return 1; }
}

for tool in memcheck racecheck synccheck; do
    check $tool "$build/tests/cuda/cuda_runtime"
    check $tool "$build/sdk/bin/toprope" test tests/cases tests/cuda/cases --device cuda --jobs 1 \
        --timeout 3600
done
check memcheck "$build/sdk/bin/toprope" fuzz --cases 10000 --device cuda --jobs 1 --timeout 3600
