#!/bin/sh
# Runs the pinned Podman with its settings, images and containers in one folder, apart from any other on this machine.
set -eu

state=${1:?usage: $0 FOLDER ARGUMENT...}
shift
prefix=$(cd "$(dirname "$0")/.." && pwd)/.peers/podman
config=$state/.config/containers

# vfs, runc and cgroupfs ask the least of the machine: no overlay mounts, cgroup v2 or systemd.
[ -d "$config" ] || {
    mkdir -p "$config"
    cp "$prefix/etc/containers/policy.json" "$config/"
    cat >"$config/containers.conf" <<CONF
[containers]
log_driver = "k8s-file"
seccomp_profile = "$prefix/share/containers/seccomp.json"
[engine]
cgroup_manager = "cgroupfs"
conmon_path = ["$prefix/bin/conmon"]
events_logger = "none"
helper_binaries_dir = ["$prefix/lib/podman"]
lock_type = "file"
runtime = "$prefix/bin/runc"
CONF
}

export HOME="$state" CONTAINERS_CONF="$config/containers.conf" PODMAN_IGNORE_CGROUPSV1_WARNING=1
exec "$prefix/bin/podman" --root "$state/root" --runroot "$state/run" --tmpdir "$state/tmp" --storage-driver vfs "$@"
