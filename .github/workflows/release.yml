# A tag such as v0.1.0 makes a draft release. A run by hand only builds the files.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

env:
  CARGO_INCREMENTAL: "0"

jobs:
  build:
    strategy:
      matrix:
        include:
          - { cpu: x86_64, runner: ubuntu-24.04 }
          - { cpu: aarch64, runner: ubuntu-24.04-arm }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 120
    # What is built on Debian 12 runs wherever glibc is as new.
    container: rust:1.95-bookworm
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"

      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: grep -qxF "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml

      # Before Espressif's Rust is there, since the emulated Xtensa is not an ESP32.
      - name: Test
        if: matrix.cpu == 'x86_64'
        run: make test

      # Without it, scripts/board-archives would fall back on stock Rust.
      - name: Install Espressif's Rust
        if: matrix.cpu == 'x86_64'
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: |
          cargo install --locked espup
          espup install --targets esp32,esp32s3
          rustc +esp --version

      - name: Build every file, and use each package
        if: matrix.cpu == 'x86_64'
        run: make dist package-check

      - name: Build the files that depend on the processor
        if: matrix.cpu != 'x86_64'
        run: make dist-native

      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.cpu }}
          path: build/dist
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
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
