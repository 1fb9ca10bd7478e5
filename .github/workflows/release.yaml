name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  REGISTRY: ghcr.io

jobs:
  test:
    uses: ./.github/workflows/ci.yaml

  build:
    strategy:
      matrix:
        # The oldest that will do, because the binary needs the C library that it was built with.
        include:
          - {arch: amd64, runner: ubuntu-22.04}
          - {arch: arm64, runner: ubuntu-22.04-arm}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Check that the tag is the version
        run: |
          grep --fixed-strings --line-regexp "appVersion: \"${GITHUB_REF_NAME#v}\"" helm/Chart.yaml
      - uses: ./.github/actions/set-up
      - name: Make the files, and run the image that will be published
        env:
          ARCH: ${{ matrix.arch }}
        run: |
          version=${GITHUB_REF_NAME#v}
          sudo --preserve-env env "PATH=$PATH" "HOME=$HOME" make dist test-image \
            IMAGE="$REGISTRY/${GITHUB_REPOSITORY,,}:$version" \
            SOURCE_URL="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" \
            IMAGE_ARCHIVE="dist/ack-batch-$version-linux-$ARCH.image.tar"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.arch }}
          path: dist

  publish:
    needs: [test, build]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
    env:
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          sparse-checkout: release
      - uses: actions/download-artifact@v5
      - name: Push one image for both architectures
        run: |
          image="$REGISTRY/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}"
          docker login "$REGISTRY" --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          for arch in amd64 arm64; do
            docker load --input "$arch"/*.image.tar
            docker tag "$image" "$image-$arch"
            docker push "$image-$arch"
          done
          docker buildx imagetools create --tag "$image" "$image-amd64" "$image-arm64"
      - name: Publish the files
        working-directory: amd64
        # Both builds made the same chart and manifest.
        run: |
          mv ../arm64/*-arm64.* .
          ../release/krew.sh "${GITHUB_REF_NAME#v}" \
            "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME" ./*.tar.gz >ack-batch-krew.yaml
          sha256sum -- ack-batch-* install.yaml >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes ./*
