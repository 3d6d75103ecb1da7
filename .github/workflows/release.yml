# A tag such as v0.1.0 publishes to PyPI. A manual run only builds and checks.
# PyPI must list this workflow, with the environment `pypi`, as a trusted publisher.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  checks:
    uses: ./.github/workflows/ci.yml

  # Each abi3 wheel serves Python 3.11 and later. It is built on its own platform, so it can be run there.
  wheels:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: dtolnay/rust-toolchain@stable
      # Crate versions float. This fixes them in a Cargo.lock, which the build then follows.
      - name: Write the licence notices of this build
        run: |
          python scripts/notices.py
          cp "$(rustc --print sysroot)/share/doc/rust/COPYRIGHT-library.html" THIRD-PARTY-RUST-STD.html
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: auto
          args: --release --out dist
      - name: Check that the wheel carries the notices
        run: |
          python -m zipfile --extract dist/*.whl unpacked
          for file in THIRD-PARTY-*; do cmp "$file" unpacked/*.dist-info/licenses/"$file"; done
      - name: Run the demo from the wheel
        run: |
          python -m pip install dist/*.whl
          linkgauge demo
      - uses: actions/upload-artifact@v4
        with:
          name: dist-${{ matrix.target }}
          path: dist
          if-no-files-found: error

  sdist:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: dtolnay/rust-toolchain@stable
      - run: python scripts/notices.py
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: ls "dist/linkgauge-${GITHUB_REF_NAME#v}.tar.gz"
      - name: Run the demo from the sdist
        run: |
          python -m pip install dist/*.tar.gz
          linkgauge demo
      - uses: actions/upload-artifact@v4
        with:
          name: dist-sdist
          path: dist
          if-no-files-found: error

  publish:
    if: github.event_name == 'push'
    needs: [checks, wheels, sdist]
    runs-on: ubuntu-latest
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          pattern: dist-*
          merge-multiple: true
          path: dist
      - uses: pypa/gh-action-pypi-publish@release/v1
