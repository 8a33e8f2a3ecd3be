# Each target sets up what it needs in $(VENV).
PYTHON ?= python3
VENV ?= .venv
# `dev` builds quickly and checks more as it runs. `release` is what pip installs.
PROFILE ?= dev

BIN := $(abspath $(VENV))/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
PY := "$(BIN)/python"
PIP := $(PY) -m pip install --quiet
SOURCES := Cargo.toml Cargo.lock build.rs pyproject.toml core/Cargo.toml $(shell find src core/src -name '*.rs')
REFERENCE := pflow-cli==0.16.0
FRAMEWORKS := $(VENV)/.group-frameworks $(VENV)/.git-server $(VENV)/.group-lint $(VENV)/.pyright
OTHER_CRATES := fuzz benches/serde_baseline
export PYO3_PYTHON := $(BIN)/python

.PHONY: demo build test test-rust test-python test-pflow test-dataframes test-frameworks test-spark test-install
.PHONY: test-old-pydantic test-tools
.PHONY: lint lint-python lint-rust lint-workflows check-platforms format docs wheel bench bench-threads bench-wheel compare growth fuzz

# The README's jobs. JSON=FILE shows path reads on your own data.
demo: build
	@$(PY) examples/demo.py $(if $(JSON),"$(JSON)")

build: $(VENV)/.built-$(PROFILE)

test: test-rust test-python

# With the workspace's features, the core is the one that `build` has compiled.
test-rust: $(VENV)/.created
	cargo test --locked --test '*'

# TESTS names files or folders.
test-python: build $(VENV)/.test
	$(PY) -m pytest -q -n auto $(TESTS)

# With these, `test` runs every test but Spark's.
test-tools: $(VENV)/.test $(VENV)/.pflow $(VENV)/.group-dataframes $(FRAMEWORKS)

# The real pflow command, with and without fastcoerce.
test-pflow: build $(VENV)/.test $(VENV)/.pflow
	$(PY) -m pytest -q tests/pflow_hooks/test_command.py

test-dataframes: build $(VENV)/.test $(VENV)/.group-dataframes
	$(PY) -m pytest -q -n auto tests/bulk/test_columns.py tests/bulk/test_parquet.py tests/bulk/test_programs.py

test-frameworks: build $(VENV)/.test $(FRAMEWORKS)
	$(PY) -m pytest -q -n auto tests/integrations

# The oldest version whose rules the plain classes follow.
test-old-pydantic: build $(VENV)/.test $(VENV)/.old-pydantic
	PYTHONPATH="$(abspath $(VENV))/old-pydantic" $(PY) -m pytest -q -n auto tests/classes/test_plain_classes.py tests/classes/test_one_verdict.py

# It needs Java.
test-spark: build $(VENV)/.test $(VENV)/.group-spark
	$(PY) -m pytest -q tests/bulk/test_programs.py -k spark

# From a wheel, the sdist and a git URL, each into an empty environment.
test-install: $(VENV)/.group-build
	$(PY) tests/support/installing.py

lint: lint-python lint-rust

lint-python: build $(VENV)/.test $(VENV)/.group-lint $(VENV)/.group-frameworks
	"$(BIN)/ruff" check
	"$(BIN)/ruff" format --check
	"$(BIN)/mypy"
	$(PY) -m mypy.stubtest fastcoerce._core --allowlist tests/support/stubtest-allowlist.txt

lint-rust: $(VENV)/.created
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	for crate in $(OTHER_CRATES); do \
		(cd $$crate && cargo fmt --check && cargo clippy --locked --no-default-features --target-dir "$(CURDIR)/target" -- -D warnings) || exit; \
	done

lint-workflows: $(VENV)/.actionlint
	PATH="$(abspath $(VENV))/actionlint/bin:$$PATH" actionlint

# Type-checks the crate for other systems. Nothing is linked, so the little C in `stacker` is left uncompiled.
PLATFORMS := x86_64-pc-windows-gnu aarch64-apple-darwin
check-platforms:
	rustup target add $(PLATFORMS)
	for platform in $(PLATFORMS); do \
		env -u PYO3_PYTHON TARGET_CC=true TARGET_AR=true PYO3_CROSS_PYTHON_VERSION=3.13 PYO3_BUILD_EXTENSION_MODULE=1 \
			cargo clippy --locked --target $$platform -- -D warnings || exit; \
	done

# The manual as a site, in site/.
docs: $(VENV)/.group-docs
	$(PY) docs/site_pages.py
	"$(BIN)/zensical" build --strict --clean

# A profile-guided release wheel, in dist/.
wheel: $(VENV)/.group-wheel
	rustup component add llvm-tools
	PATH="$(BIN):$$PATH" $(PY) benches/guided_wheel.py

format: $(VENV)/.group-lint
	"$(BIN)/ruff" check --fix-only --quiet
	"$(BIN)/ruff" format --quiet
	for crate in . $(OTHER_CRATES); do (cd $$crate && cargo fmt) || exit; done

# ONLY=cold runs some of the contests, and leaves the chart alone. The bytecode is compiled as pip does for the rivals.
CHART ?= docs/speed.svg
BENCH_TOOLS := $(VENV)/.test $(VENV)/.group-bench $(VENV)/.serde-baseline $(VENV)/.pflow
bench: $(VENV)/.built-release $(BENCH_TOOLS)
	@$(PY) -m compileall -q python/fastcoerce
	@PYTHONPATH=tests $(PY) benches/run.py --only "$(ONLY)" --chart "$(CHART)"
	@$(if $(ONLY),,$(MAKE) --no-print-directory bench-threads)

FREE_THREADED ?= python3.14t
bench-threads:
	@if command -v $(FREE_THREADED) >/dev/null; then \
		$(MAKE) --silent build PROFILE=release PYTHON=$(FREE_THREADED) VENV=.venv-3.14t >&2 && \
		PYTHONPATH=tests .venv-3.14t/bin/python benches/threads.py; \
	else echo "The rows for threads were not run: set FREE_THREADED to a free-threaded Python"; fi

# The same contests, on the wheel that `make wheel` has built.
bench-wheel: $(BENCH_TOOLS)
	$(PIP) --upgrade --no-index --find-links dist --target $(VENV)/wheel fastcoerce
	@PYTHONPATH="$(abspath $(VENV))/wheel:tests" $(PY) benches/run.py --only "$(ONLY)"

# Instructions here and on the commit BASE, by callgrind. Without BASE, with and without CPython's private layout.
BASE_PACKAGE = $(if $(BASE),target/compare/$(shell git rev-parse --verify "$(BASE)^{commit}"),python)
compare: $(VENV)/.built-release $(BENCH_TOOLS)
	@test -d $(BASE_PACKAGE) || CARGO_TARGET_DIR="$(CURDIR)/target/compare" \
		$(PIP) --no-deps --target $(BASE_PACKAGE) "git+file://$(CURDIR)@$(notdir $(BASE_PACKAGE))"
	@$(PY) -m compileall -q python/fastcoerce
	@$(PY) benches/compare.py $(BASE_PACKAGE) python --only "$(ONLY)"

growth: $(VENV)/.built-release $(VENV)/.test
	@PYTHONPATH=tests $(PY) benches/growth.py $(ONLY)

# SECONDS=N a target; ONLY names some of them.
SECONDS ?= 300
fuzz: $(VENV)/.test $(VENV)/.group-build $(VENV)/.group-fuzz
	PATH="$(BIN):$$PATH" fuzz/run $(SECONDS) $(ONLY)

$(VENV)/.created:
	$(PYTHON) -m venv $(VENV)
	$(PIP) 'pip>=25.1'
	@touch $@

.PRECIOUS: $(VENV)/.group-%
$(VENV)/.group-%: pyproject.toml $(VENV)/.created
	$(PIP) --group $*
	@touch $@

$(VENV)/.test: $(VENV)/.group-test
	$(PIP) --no-deps $(REFERENCE)
	@touch $@

$(VENV)/.pflow: $(VENV)/.created
	$(PIP) --upgrade --no-warn-conflicts --target $(VENV)/pflow $(REFERENCE)
	@touch $@

$(VENV)/.old-pydantic: $(VENV)/.created
	$(PIP) --upgrade --no-warn-conflicts --target $(VENV)/old-pydantic 'pydantic==2.7.*'
	@touch $@

# A real MCP server that refuses a number sent as text. It needs an older SDK than the tests do.
$(VENV)/.git-server: $(VENV)/.created
	$(PY) -m venv --without-pip $(VENV)/git-server
	$(PY) -m pip --python $(VENV)/git-server install --quiet mcp-server-git==2025.12.18 'mcp<2'
	@touch $@

$(VENV)/.actionlint: $(VENV)/.created
	command -v actionlint >/dev/null || \
		micromamba create --quiet --yes --prefix "$(abspath $(VENV))/actionlint" --channel conda-forge actionlint shellcheck
	@touch $@

$(VENV)/.pyright: $(VENV)/.created
	! command -v micromamba >/dev/null || \
		micromamba create --quiet --yes --prefix "$(abspath $(VENV))/pyright" --channel conda-forge pyright 'nodejs>=20'
	@touch $@

$(VENV)/.serde-baseline: $(VENV)/.created benches/serde_baseline/src/lib.rs
	$(PIP) ./benches/serde_baseline
	@touch $@

$(VENV)/.built-%: $(SOURCES) $(VENV)/.group-build
	@rm -f $(VENV)/.built-*
	env -u CONDA_PREFIX VIRTUAL_ENV="$(abspath $(VENV))" "$(BIN)/maturin" develop --profile $* --locked
	@touch $@
