#!/bin/sh
# Usage: arm64.sh FOLDER PACKAGE...
# Unpacks Debian's arm64 packages into FOLDER for cmake/aarch64.cmake. apt keeps its state there
# too, so the host gains no foreign architecture.
set -eu

root=$(realpath -m "$1")
shift
mkdir -p "$root/apt/lists/partial"
cd "$root/apt"

arm64_apt() {
    apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User=root \
        -o Dir::State::Lists="$PWD/lists" -o Dir::State::status=/dev/null -o Dir::Cache="$PWD" "$@"
}

echo "Unpacking into $root the arm64 packages: $*"
arm64_apt update
arm64_apt download "$@"
for package in ./*.deb; do
    dpkg-deb --extract "$package" "$root"
done
