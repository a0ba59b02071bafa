name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        # The Linux bundle runs on any system whose C library is as new as the builder's.
        os: [ubuntu-24.04, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Check everything and build
        if: runner.os == 'Linux'
        run: bash .ci/run
      - name: Install NSIS
        if: runner.os == 'Windows'
        run: |
          choco install nsis --no-progress
          Add-Content $env:GITHUB_PATH "${env:ProgramFiles(x86)}\NSIS"
      - name: Test
        if: runner.os != 'Linux'
        run: python packaging/bootstrap.py test
      - name: Build
        if: runner.os != 'Linux'
        run: python packaging/build.py
      - name: Cluster a sample with the bundle
        shell: bash
        run: dist/kmeans-gui/kmeans-cli cluster resources/samples/penguins.csv --report report.pdf
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ runner.os }}
          path: dist/kmeans-studio-*
          if-no-files-found: error

  publish:
    if: startsWith(github.ref, 'refs/tags/')
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft kmeans-studio-*
