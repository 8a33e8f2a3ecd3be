name: check

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

concurrency:
  group: check-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  lint:
    runs-on: ubuntu-24.04
    env:
      # Warnings are errors here, and each new Rust has new ones.
      RUSTUP_TOOLCHAIN: 1.95.0
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
      - run: make lint lint-workflows check-platforms docs

  test:
    name: test, ${{ matrix.python }}
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        python: ["3.10", "3.14t", "3.15"]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - uses: actions/checkout@v5
        with:
          repository: json-schema-org/JSON-Schema-Test-Suite
          path: target/schema-suite
      - uses: actions/checkout@v5
        with:
          repository: nst/JSONTestSuite
          path: target/data/JSONTestSuite
          sparse-checkout: test_parsing
      - run: mv target/schema-suite/tests target/data/JSON-Schema-Test-Suite
      - run: make test PYTHON=python
        env:
          FASTCOERCE_DATA: ${{ github.workspace }}/target/data
