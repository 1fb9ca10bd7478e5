#!/bin/sh
# Makes a release's files in a new folder, around a binary of this machine. The chart and the
# manifest name IMAGE, and the krew manifest the releases of SOURCE_URL. Further arguments go to the image's build.
set -eu

binary=${1:?usage: $0 BINARY IMAGE FOLDER [ARGUMENT...]} image=${2:?} dist=${3:?}
shift 3
root=$(cd "$(dirname "$0")/.." && pwd)
PATH=$root/.tools/bin:$PATH

repository=${image%:*} tag=${image##*:}
echo "$image" | grep -Eqx '[a-z0-9][-a-z0-9._:/]*:[A-Za-z0-9_][-A-Za-z0-9._]*' || {
    echo "IMAGE needs a name and a tag, as in registry.example.com/ack-batch:0.1.0, and is: $image" >&2
    exit 2
}
version=$("$binary" --version | cut -d ' ' -f 2)
name=ack-batch-$version-linux-$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$dist"

"$root/release/image.sh" "$binary" "$image" "$dist/$name.image.tar" "$@"

mkdir -p "$work/$name/completions"
cp "$binary" "$root/LICENSE" "$root/release/NOTICE" "$work/$name/"
# Each file has the name under which its shell finds it.
"$binary" completions bash >"$work/$name/completions/ack-batch.bash"
"$binary" completions fish >"$work/$name/completions/ack-batch.fish"
"$binary" completions zsh >"$work/$name/completions/_ack-batch"
tar --create --gzip --owner=0 --group=0 --file "$dist/$name.tar.gz" --directory "$work" "$name"
downloads=${SOURCE_URL:-https://example.com/ack-batch}/releases/download/v$version
"$root/release/krew.sh" "$version" "$downloads" "$dist/$name.tar.gz" >"$dist/ack-batch-krew.yaml"

cp -R "$root/helm" "$root/config" "$work/"
cp "$root/LICENSE" "$work/helm/"
sed -i "/^image:/,/^\$/ { s|^  repository: .*|  repository: $repository|; s|^  tag: .*|  tag: \"$tag\"|; }" "$work/helm/values.yaml"
helm package "$work/helm" --destination "$dist" >/dev/null

echo '{apiVersion: v1, kind: Namespace, metadata: {name: ack-system}}' >"$work/namespace.yaml"
cat >"$work/kustomization.yaml" <<YAML
resources: [namespace.yaml, config/default]
images: [{name: ack-batch, newName: "$repository", newTag: "$tag"}]
sortOptions: {order: legacy}
YAML
kubectl kustomize "$work" >"$dist/install.yaml"

(cd "$dist" && sha256sum -- * >"$work/SHA256SUMS")
mv "$work/SHA256SUMS" "$dist/"
