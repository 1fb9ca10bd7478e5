#!/bin/sh
# Installs Argo CD, Podman or Terraform, pinned, into .peers/ from conda-forge.
set -eu

case ${1:-} in
argocd) packages="argocd-cli=3.4.3 redis-server=8.8 kustomize=5" ;;
podman) packages="podman=5.8.2 runc=1.4.1 ca-certificates" ;;
terraform) packages="terraform=1.15.5 terraform-provider-aws=6.46.0" ;;
*)
    echo "usage: $0 argocd|podman|terraform" >&2
    exit 2
    ;;
esac
prefix=$(cd "$(dirname "$0")/../.." && pwd)/.peers/$1

installer=$(command -v micromamba || command -v mamba || command -v conda) || {
    echo "$1 comes from conda-forge: install micromamba, mamba or conda, and try again." >&2
    exit 1
}

echo "Installing $packages into $prefix. This happens once." >&2
rm -rf "$prefix"
# shellcheck disable=SC2086 # One word a package.
"$installer" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge $packages
touch "$prefix/installed"
