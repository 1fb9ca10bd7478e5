#!/bin/sh
# Puts promtool into .peers/: the one on PATH, or Debian's, since conda-forge's Prometheus lacks it.
# The package is only unpacked, which needs no root and starts no server.
set -eu

prefix=$(cd "$(dirname "$0")/../.." && pwd)/.peers/promtool
rm -rf "$prefix"
mkdir -p "$prefix/bin" "$prefix/apt/partial"

if own=$(command -v promtool); then
    ln -s "$own" "$prefix/bin/promtool"
elif command -v apt-get >/dev/null; then
    echo "Installing promtool into $prefix. This happens once." >&2
    cd "$prefix/apt"
    set -- -qq -o Dir::State::Lists="$PWD" -o Dir::Cache="$PWD" -o APT::Sandbox::User="$(id -un)"
    apt-get "$@" update
    # Until Debian 13 it was a part of the server's package.
    apt-get "$@" download promtool 2>/dev/null || apt-get "$@" download prometheus
    dpkg-deb --extract prom*.deb .
    mv usr/bin/promtool "$prefix/bin/"
else
    echo "This needs promtool on PATH. It comes with Prometheus." >&2
    exit 1
fi

rm -rf "$prefix/apt"
touch "$prefix/installed"
