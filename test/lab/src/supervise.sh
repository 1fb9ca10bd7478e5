#!/bin/sh
# Runs "$@" for as long as standard input stays open, and sends it each signal named there.
# The lab starts this in a new process group and holds the other end of the pipe, which the kernel
# closes however the lab ends. While the watcher is in that group, no other process can get its ID.
exec 3<&0
(
    while read -r signal; do kill -s "$signal" $$; done
    kill -s KILL 0
) <&3 >/dev/null 2>&1 &
exec "$@" </dev/null 3<&-
