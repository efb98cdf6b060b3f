#!/bin/bash
# Usage: run.sh PYTHON_ARGUMENTS...
# Runs Python with the SDK and torch-npu. TOPROPE_TORCH_PYTHON names an interpreter that has the
# packages of environment.yml; without it, the first run installs them in the build folder.
set -eu

python=${TOPROPE_TORCH_PYTHON-}
if [ -z "$python" ]; then
    packages=$(dirname "$(readlink -f "$0")")/environment.yml
    prefix=$TOPROPE_BUILD/torch/env
    python=$prefix/bin/python
    if ! cmp -s "$packages" "$prefix/environment.yml"; then
        if ! command -v micromamba >/dev/null; then
            echo "Install micromamba, or set TOPROPE_TORCH_PYTHON; see docs/torch.md" >&2
            exit 2
        fi
        echo "Installing the packages of $packages into $prefix"
        micromamba create --quiet --yes --prefix "$prefix" --file "$packages"
        cp "$packages" "$prefix"
    fi
fi

export TORCH_NPU_FALLBACK_CPU_DISABLE=1
exec "$TOPROPE_BUILD/sdk/bin/toprope" run "$python" "$@"
