name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          # The upgrade test builds the last release.
          fetch-depth: 0
          persist-credentials: false
      - uses: ./.github/actions/set-up
      # As root, for the network namespaces and the containers.
      - run: sudo --preserve-env env "PATH=$PATH" "HOME=$HOME" .ci/run
