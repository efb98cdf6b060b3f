#!/bin/bash
# Usage: run.sh PYTHON_ARGUMENTS...
# Runs Python with the SDK and llama-cpp-python. The first run compiles that package's CANN back
# end, which finds the SDK at run time, so a rebuilt SDK needs no new install.
set -eu

here=$(dirname "$(readlink -f "$0")")
venv=$TOPROPE_BUILD/llama/venv
# shellcheck source=cmake/sdk/set_env.sh
. "$TOPROPE_BUILD/sdk/set_env.sh"

# The package's own rules leave libggml-cann out of the folder from which it loads its libraries.
export CMAKE_ARGS="-DGGML_CANN=ON -DCMAKE_INSTALL_LIBDIR=llama_cpp/lib -DLLAVA_BUILD=OFF \
-DCMAKE_PROJECT_llama_cpp_INCLUDE=$here/lean.cmake"
# pip would reuse a wheel that was built with other options.
PIP_NO_CACHE_DIR=1 "$here/../setup/venv.sh" "$venv" "$here/requirements.txt"
exec "$venv/bin/python" "$@"
