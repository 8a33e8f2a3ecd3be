name: wheels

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
  check:
    uses: ./.github/workflows/check.yml

  wheel:
    name: ${{ matrix.runner }}, ${{ matrix.python }}
    needs: check
    runs-on: ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15-intel, macos-15, windows-2025, windows-11-arm]
        # The extension reads strings in place, which the stable ABI cannot, so each Python has its own wheel.
        python: ["3.10", "3.11", "3.12", "3.13", "3.14", "3.14t", "3.15"]
        exclude:
          - { runner: windows-11-arm, python: "3.10" }
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - if: runner.os == 'Windows'
        run: command -v make || choco install make
      - run: make wheel PYTHON=python
      - name: Test the wheel
        run: .github/test-wheel
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.runner }}-${{ matrix.python }}
          path: dist

  # These are not profile-guided, since the machine that builds them cannot run them.
  musl:
    name: musl, ${{ matrix.runner }}, ${{ matrix.python }}
    needs: check
    runs-on: ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
        python: ["3.10", "3.11", "3.12", "3.13", "3.14", "3.15"]
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
    steps:
      - uses: actions/checkout@v5
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --locked --out dist --interpreter ${{ matrix.python }}
          manylinux: musllinux_1_2
          # The action picks its container by this.
          target: ${{ matrix.target }}
      - name: Test the wheel
        run: docker run --rm --volume "$PWD:/project" --workdir /project "python:${{ matrix.python }}-alpine" .github/test-wheel
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-musl-${{ matrix.runner }}-${{ matrix.python }}
          path: dist

  sdist:
    needs: check
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: make test-install PYTHON=python
      - run: .venv/bin/maturin sdist --out dist
      - uses: actions/upload-artifact@v4
        with:
          name: sdist
          path: dist
