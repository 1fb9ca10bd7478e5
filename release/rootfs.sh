#!/bin/sh
# Lays out all the files of the image in a new folder.
set -eu

binary=${1:?usage: $0 BINARY CA_BUNDLE FOLDER} ca_bundle=${2:?} rootfs=${3:?}

# The image runs as another user than the one who builds it.
umask 022
mkdir "$rootfs"
install -D -m 755 "$binary" "$rootfs/usr/local/bin/ack-batch"
install -D -m 644 "$ca_bundle" "$rootfs/etc/ssl/certs/ca-certificates.crt"
install -D -m 644 -t "$rootfs/usr/share/doc/ack-batch" "$(dirname "$0")/../LICENSE" "$(dirname "$0")/NOTICE"

# The loader and the libraries go where the loader looks for them, which is where they are here.
libraries=$(env -u LD_LIBRARY_PATH ldd "$binary")
for library in $(echo "$libraries" | grep -o '/[^ ]*'); do
    install -D -m 755 "$library" "$rootfs$library"
done
