#!/bin/sh
# Installs the lab's pinned tools into .tools/, from conda-forge and PyPI.
set -eu

root=$(cd "$(dirname "$0")/../.." && pwd)
prefix=$root/.tools

for installer in micromamba mamba conda ""; do
    if command -v "$installer" >/dev/null 2>&1; then break; fi
done
if [ -z "$installer" ]; then
    cat >&2 <<MESSAGE
The lab takes etcd, Kubernetes and Helm from conda-forge, and found no micromamba, mamba or conda.
Install one of them and try again. The smallest is micromamba, a single binary:
  https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html
MESSAGE
    exit 1
fi

echo "Installing the lab's tools into $prefix with $installer. This happens once." >&2
rm -rf "$prefix"
# OpenSSL makes the API server's signing key.
"$installer" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
    actionlint=1.7.12 \
    cargo-deny=0.19.0 \
    etcd=3.4.16 \
    kubernetes-client=1.34.3 \
    kubernetes-helm=4.2.0 \
    kubernetes-server=1.34.3 \
    openssl=3 \
    pip \
    python=3.12 \
    shellcheck=0.11.0

# Flask is all that Batch needs from moto's much larger "server" extra.
"$prefix/bin/python" -m pip install --quiet --no-input --root-user-action ignore \
    'moto[batch]==5.2.7' 'flask>=3,<4' 'flask-cors>=6,<7'

touch "$prefix/installed"
