#!/bin/sh
# Runs "$@" in a network namespace that has only loopback, because Argo CD's metrics listener
# cannot be told to stay there. Anybody but root gets one through a user namespace.
set -eu

if [ "$(id -u)" = 0 ]; then user=""; else user=--map-root-user; fi
unshare --net $user true || {
    echo "These tests need a Linux network namespace: allow unprivileged user namespaces, or run them as root." >&2
    exit 1
}

# `ip link set lo up`, for machines without iproute2.
up='
import fcntl, socket, struct
SIOCSIFFLAGS, IFF_UP = 0x8914, 1
fcntl.ioctl(socket.socket(), SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
'
python=$(dirname "$0")/../../.tools/bin/python
# shellcheck disable=SC2016 # The inner shell expands these.
exec unshare --net $user sh -c '"$1" -c "$2" && shift 2 && exec "$@"' isolate "$python" "$up" "$@"
