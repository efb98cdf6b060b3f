#!/bin/bash
# Usage: tests/cli/parsers/run.sh [SECONDS [HARNESS...]]
# Runs libFuzzer, under ASan and UBSan, on the command's parsers. Needs clang, and `make` first.
set -euo pipefail
cd "$(dirname "$0")/../../.."
build=$(realpath "${TOPROPE_BUILD:-build}")
seconds=${1:-30}
[ $# -gt 1 ] || set -- "$seconds" arguments sheet npy

for harness in "${@:2}"; do
    folder=$build/parsers/$harness
    mkdir -p "$folder/corpus"
    clang -std=c11 -D_GNU_SOURCE -O1 -g1 -fsanitize=fuzzer,address,undefined \
        -fno-sanitize-recover=all -Icli -Isrc -Iinclude -I"$build/generated" \
        "tests/cli/parsers/$harness.c" cli/case/*.c -o "$folder/fuzzer" \
        -L"$build/sdk/lib64" -Wl,-rpath,"$build/sdk/lib64" -ltoprope -lcsv -lcjson -lm
    case $harness in
    arguments) grep -o '"[^"]*"' tests/cases/faults.csv | tr -d '"' | split -l 1 - "$folder/corpus/" ;;
    sheet) head -n 20 tests/cases/definitions.csv >"$folder/corpus/seed" ;;
    npy) "$build/sdk/bin/toprope" call Identity 'f16[2,3]' --save "$folder/corpus/seed.npy" ;;
    esac
    (cd "$folder" && ./fuzzer -max_total_time="$seconds" -max_len=2048 -verbosity=0 \
        -print_final_stats=1 corpus)
done
