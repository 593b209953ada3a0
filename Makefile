PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt

.PHONY: demo test install services services-stop lint wheel check-wheel bench chaos constraints

demo: .venv/has-core
	$(BIN)/forebay demo

test: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile

# As pip does for a wheel. Where Python may not write bytecode, each start would compile it again.
install: .venv/has-extras
	@$(BIN)/python -m compileall -q shared services cli

services: .venv/has-extras
	@$(BIN)/python -m deploy.throwaway start

services-stop: .venv/has-extras
	@$(BIN)/python -m deploy.throwaway stop

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

wheel: | $(BIN)/pip
	$(BIN)/python -m pip wheel --quiet --no-deps --wheel-dir dist .

# As root it runs the demo as `nobody`, so PYTHON must be one that every user can run.
check-wheel: install
	$(BIN)/python .ci/check_wheel.py $(PYTHON)

bench: install
	$(BIN)/python -m benchmarks

# For example: make chaos OPTIONS='--seed 2 --mode embedded'
chaos: install
	$(BIN)/python -m tests.chaos $(OPTIONS)

# Pins the newest versions that pyproject.toml allows.
constraints:
	$(PYTHON) -m venv --clear .cache/constraints
	.cache/constraints/bin/pip install --quiet -e '.[all,dev]'
	.cache/constraints/bin/pip freeze --exclude-editable > constraints.txt

$(BIN)/pip:
	@$(PYTHON) -c "import sys; sys.version_info >= (3, 11) or sys.exit( \
		'Forebay needs Python 3.11 or later. Name one: make PYTHON=python3.11')"
	$(PYTHON) -m venv .venv

.venv/has-core: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) -e .
	@touch $@

.venv/has-extras: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) -e '.[all,dev]'
	@touch .venv/has-core $@
