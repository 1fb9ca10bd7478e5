name: Set up
description: Installs what the Makefile needs.
runs:
  using: composite
  steps:
    - uses: mamba-org/setup-micromamba@v2
      with:
        init-shell: none
    - shell: bash
      run: rustup toolchain install 1.95 --profile minimal --component clippy,rustfmt && rustup default 1.95
