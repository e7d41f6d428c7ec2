# A tag such as v0.1.0 makes a draft release. A run by hand only builds the files.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

env:
  # Both spare the runner's disk.
  CARGO_INCREMENTAL: "0"
  CARGO_PROFILE_DEV_DEBUG: "false"

jobs:
  build:
    strategy:
      matrix:
        include:
          - { cpu: x86_64, runner: ubuntu-24.04 }
          - { cpu: aarch64, runner: ubuntu-24.04-arm }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 180
    container:
      # What is built on Debian 12 runs wherever glibc is as new.
      image: rust:1.95.0-bookworm
      # Tests kill processes, and a container's own first one would leave their orphans as zombies.
      options: --init
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"

      - name: Check that the tag is the version, and that its changes are written
        if: github.event_name == 'push'
        run: |
          grep -xF "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
          grep -xF "## ${GITHUB_REF_NAME#v}" CHANGELOG.md

      # Aedes, which the tests run against, asks for a later Node.js than Debian 12's.
      - uses: actions/setup-node@v7
        if: matrix.cpu == 'x86_64'
        with:
          node-version: 20

      # Before Espressif's Rust is there, since the emulated Xtensa is not an ESP32.
      - name: Test
        if: matrix.cpu == 'x86_64'
        run: make test

      # Without it, scripts/board-archives would fall back on stock Rust. --std leaves out
      # Espressif's gcc, since nothing is linked here.
      - name: Install Espressif's Rust
        if: matrix.cpu == 'x86_64'
        run: |
          cargo install --locked espup --version 0.17.1
          espup install --std --targets esp32,esp32s3 --toolchain-version 1.95.0.0 --skip-version-parse
          rustc +esp --version

      - name: Build every file, and use each package
        if: matrix.cpu == 'x86_64'
        run: make dist package-check

      - name: Build the files that depend on the processor
        if: matrix.cpu != 'x86_64'
        run: make dist-native

      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.cpu }}
          path: build/dist
          if-no-files-found: error

  draft:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          path: dist
          merge-multiple: true
      - name: Make the draft
        working-directory: dist
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum rungmq* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes-file ../CHANGELOG.md ./*
