#!/bin/sh
# Usage: venv.sh FOLDER REQUIREMENTS
# Makes a Python environment in FOLDER, if there is none, and installs the requirements in it.
set -eu

venv=$1
requirements=$2
installed="$venv/installed-$(cksum <"$requirements" | tr ' ' -)"
[ ! -e "$installed" ] || exit 0

echo "Installing the Python packages of $requirements into $venv"
if [ ! -x "$venv/bin/pip" ]; then
    "$(dirname "$0")/packages.sh" python3-venv
    python3 -m venv "$venv"
fi
"$venv/bin/python" -m pip install --quiet --disable-pip-version-check -r "$requirements"
touch "$installed"
