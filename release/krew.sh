#!/bin/sh
# Prints the krew manifest for a release's archives, which are to be found under URL.
set -eu

version=${1:?usage: $0 VERSION URL ARCHIVE...} url=${2:?}
shift 2
cat <<YAML
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: ack-batch
spec:
  version: v$version
  shortDescription: Run and debug AWS Batch jobs
  description: |
    Runs, follows, explains and cancels the AWS Batch jobs of a cluster that
    has the ack-batch controller.
  caveats: |
    For completion, give the plugin a second name:
      cd "\${KREW_ROOT:-\$HOME/.krew}/bin" && ln -s kubectl-ack_batch kubectl_complete-ack_batch
  platforms:
YAML
for archive; do
    name=$(basename "$archive" .tar.gz)
    sum=$(sha256sum <"$archive")
    cat <<YAML
    - selector:
        matchLabels: {os: linux, arch: ${name##*-}}
      uri: "$url/$name.tar.gz"
      sha256: "${sum%% *}"
      bin: $name/ack-batch
YAML
done
