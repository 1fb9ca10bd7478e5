#!/bin/sh
# Builds the Dockerfile's last stage around a binary of this machine, without a registry.
# The result is an archive for `docker load` or `podman load`. Further arguments go to the build.
set -eu

binary=${1:?usage: $0 BINARY IMAGE ARCHIVE [ARGUMENT...]} image=${2:?} archive=${3:?}
shift 3
# Podman would put a short name under localhost/, where a cluster does not look for it.
case $image in localhost/* | *[.:]*/*) ;; *) image=docker.io/$image ;; esac
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
# Podman leaves folders without write permission.
trap 'chmod -R u+w "$work"; rm -rf "$work"' EXIT

# Mozilla's authorities, and not this machine's, which may include private ones.
"$root/release/rootfs.sh" "$binary" "$root/.peers/podman/ssl/cacert.pem" "$work/rootfs"
mkdir "$work/context"
"$root/release/podman.sh" "$work" build --quiet --pull=never --file "$root/Dockerfile" \
    --build-context "rootfs=$work/rootfs" --tag "$image" "$@" "$work/context"
rm -f "$archive"
"$root/release/podman.sh" "$work" save --quiet --output "$archive" "$image"
