name: wheels

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    name: ${{ matrix.runner }}, ${{ matrix.python }}
    runs-on: ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15-intel, macos-15, windows-2025, windows-11-arm]
        # The extension reads strings in place, which the stable ABI cannot, so each Python has its own wheel.
        python: ["3.10", "3.11", "3.12", "3.13", "3.14", "3.14t", "3.15"]
        exclude:
          - { runner: windows-11-arm, python: "3.10" }
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --locked --out dist --interpreter ${{ runner.os == 'Linux' && matrix.python || 'python' }}
          manylinux: auto
      - name: Test the wheel
        run: |
          python -m pip install dist/*.whl hypothesis jsonschema markdown-it-py pydantic pytest pytest-timeout ruamel.yaml
          python -m pip install --no-deps pflow-cli==0.16.0
          python -m pytest -q
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.runner }}-${{ matrix.python }}
          path: dist

  sdist:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
      - uses: actions/upload-artifact@v4
        with:
          name: sdist
          path: dist
