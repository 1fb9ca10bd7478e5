#!/bin/sh
# Builds the last release into .peers/release/, for the upgrade test: its source, and its binary.
set -eu

commit=1f5effa047d44ac3553e11964206142cc0ef811d

cd "$(dirname "$0")/../.."
prefix=$PWD/.peers/release
built=${CARGO_TARGET_DIR:-target}/debug

git cat-file -e "$commit^{commit}" 2>/dev/null || {
    echo "The released commit $commit is not in this clone. If the clone is shallow, run: git fetch --unshallow" >&2
    exit 1
}

echo "Building the release $commit into $prefix. This happens once." >&2
rm -rf "$prefix"
mkdir -p "$prefix/source" "$prefix/target/debug"
trap 'rm -rf "$prefix/target"' EXIT
git archive "$commit" | tar -x -C "$prefix/source"

# A copy of the working tree's dependencies saves compiling them again.
for part in .fingerprint build deps; do
    if [ -d "$built/$part" ]; then cp -pR "$built/$part" "$prefix/target/debug/"; fi
done

# Cargo gives a workspace's crates the same fingerprints in any folder, so it would take the working
# tree's for the release's. Hence a target folder of its own, from which they are cleaned.
cd "$prefix/source"
export CARGO_TARGET_DIR="$prefix/target" CARGO_INCREMENTAL=0
cargo clean --workspace --locked
# Built as for a test, so that the dependencies have the same features as their copies.
cargo test --workspace --locked --test generated --no-run

cp "$prefix/target/debug/ack-batch" "$prefix/"
touch "$prefix/installed"
