# Each target sets up what it needs in $(VENV).
PYTHON ?= python3
VENV ?= .venv

BIN := $(abspath $(VENV))/bin
PIP := "$(BIN)/python" -m pip install --quiet
SOURCES := Cargo.toml Cargo.lock build.rs $(shell find src -name '*.rs')
REFERENCE := pflow-cli==0.16.0
export PYO3_PYTHON := $(BIN)/python

.PHONY: demo build test test-python lint format bench

demo: build  ## the main job; JSON=FILE runs it on your own data
	@"$(BIN)/python" examples/demo.py $(if $(JSON),"$(JSON)")

build: $(VENV)/.built

test: test-python
	cargo test --locked

test-python: build $(VENV)/.group-test $(VENV)/.reference
	"$(BIN)/python" -m pytest -q

lint: build $(VENV)/.group-lint
	"$(BIN)/ruff" check
	"$(BIN)/ruff" format --check
	"$(BIN)/mypy"
	"$(BIN)/python" -m mypy.stubtest fastcoerce._core
	cargo fmt --all --check
	cargo clippy --locked --all-targets --features python -- -D warnings

format: $(VENV)/.group-lint
	"$(BIN)/ruff" check --fix-only --quiet
	"$(BIN)/ruff" format --quiet
	cargo fmt --all

$(VENV)/.created:
	$(PYTHON) -m venv $(VENV)
	$(PIP) 'pip>=25.1'
	@touch $@

$(VENV)/.group-%: pyproject.toml $(VENV)/.created
	$(PIP) --group $*
	@touch $@

$(VENV)/.reference: $(VENV)/.created
	$(PIP) --no-deps $(REFERENCE)
	@touch $@

$(VENV)/.built: $(SOURCES) $(VENV)/.group-build
	env -u CONDA_PREFIX VIRTUAL_ENV="$(abspath $(VENV))" "$(BIN)/maturin" develop --release --locked
	@touch $@
