#!/bin/sh
# Usage: unpack.sh ARCHITECTURE FOLDER PACKAGE...
# Unpacks Debian's packages for that architecture into FOLDER. apt keeps its state there too, so
# this needs no privileges and changes nothing on the host.
set -eu

architecture=$1
root=$(realpath -m "$2")
shift 2
mkdir -p "$root/apt/lists/partial"
cd "$root/apt"

private_apt() {
    apt-get -qq -o APT::Architecture="$architecture" -o APT::Architectures="$architecture" \
        -o APT::Sandbox::User=root -o Dir::State::Lists="$PWD/lists" \
        -o Dir::State::status=/dev/null -o Dir::Cache="$PWD" "$@"
}

echo "Unpacking into $root the $architecture packages: $*"
private_apt update
private_apt download "$@"
for package in ./*.deb; do
    dpkg-deb --extract "$package" "$root"
done
