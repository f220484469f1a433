# A tag such as v1.2.3 makes a draft release with an archive for each platform. Run by hand, it only builds them.
name: release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        # Each is built on its own platform, so that it can be run. An older Ubuntu asks for an older glibc.
        include:
          - { runner: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc, suffix: .exe }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
      PROGRAM: target/${{ matrix.target }}/archive/git-continuity${{ matrix.suffix }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Build
        run: |
          rustup toolchain install stable --profile minimal --no-self-update --target "$TARGET"
          cargo +stable build --profile archive --locked --target "$TARGET"
      - name: Hold the tag against the version
        if: github.ref_type == 'tag'
        run: '"$PROGRAM" --version | grep -Fx "git-continuity ${GITHUB_REF_NAME#v}"'
      - name: Run the demonstration
        run: PATH="$PWD/$(dirname "$PROGRAM"):$PATH" sh examples/demo.sh
      - name: Pack
        run: sh .github/pack "$PROGRAM" "git-continuity-${GITHUB_REF_NAME//\//-}-$TARGET" dist
      - uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.target }}
          path: |
            dist/*.tar.gz
            dist/*.zip
          if-no-files-found: error

  publish:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v6
        with:
          merge-multiple: true
      - name: Make the draft release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum git-continuity-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes git-continuity-* SHA256SUMS
