PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint peers

demo: .venv/installed
	$(BIN)/cobayes demo

test: .venv/installed
	$(BIN)/pytest -q --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# What the benchmarks compare against.
peers: .venv/installed
	$(BIN)/pip install -q -r benchmarks/requirements.txt

.venv/installed: pyproject.toml requirements-dev.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -r requirements-dev.txt -e .
	touch $@
