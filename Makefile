PYTHON ?= python3
BIN := .venv/bin
COMPILE := uv pip compile --quiet --universal --python-version 3.11 --no-annotate --no-header pyproject.toml
EXTRAS := --extra aws --extra azure --extra gcp
QUICK := tests/model tests/conformance/test_engine.py tests/api/test_spec.py $(addprefix tests/operations/, environments sets \
	access/test_roles.py changes/test_changes.py changes/test_checks.py resolution/test_precedence.py \
	resolution/test_tfvars.py)

.PHONY: run test test-quick lint client bench openapi codes pins

run: .venv/installed  ## Serve the example. ARGS='--bind 127.0.0.1:9000' picks another address.
	@$(BIN)/varstack serve --example $(ARGS)

test: .venv/installed-dev  ## ARGS='tests/api -k purge' picks some.
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

test-quick: .venv/installed-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --quiet -k 'not postgresql' $(QUICK) $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

client: .venv/installed  ## The command line in one file, as dist/varstack.pyz.
	$(BIN)/python -m varstack.one_file dist

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks $(ARGS)

openapi: .venv/installed
	$(BIN)/python -m varstack.api.spec > openapi.yaml.new
	mv openapi.yaml.new openapi.yaml
	$(BIN)/python -m varstack.api.client_types openapi.yaml > service/varstack/cli/api_types.pyi

codes: .venv/installed
	$(BIN)/python -m varstack.api.code_table > docs/diagnostics.md

pins:  ## After a change to pyproject.toml. Needs uv.
	$(COMPILE) $(EXTRAS) --output-file requirements.txt
	$(COMPILE) $(EXTRAS) --extra dev --constraint requirements.txt --output-file requirements-dev.txt

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("varstack needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml requirements.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --requirement requirements.txt
	$(BIN)/pip install --quiet --no-deps --editable .
	@touch $@

.venv/installed-dev: requirements-dev.txt .venv/installed
	$(BIN)/pip install --quiet --requirement requirements-dev.txt
	@touch $@
