PYTHON ?= python3
BIN := .venv/bin
DATA ?= ../shared/data

# Tests start many processes, which should share the bytecode of what they import.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint peers scores timings label-studio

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

scores: .venv/installed
	$(BIN)/python benchmarks/trust.py $(DATA)
	$(BIN)/python benchmarks/claims.py quality $(DATA)/claims
	$(BIN)/python benchmarks/graphs.py exact places codex --data $(DATA)/graphs
	$(BIN)/cobayes score --cross-validate \
		$(foreach r,profession nationality,--train $(DATA)/relevance/$r.train --kb $(DATA)/relevance/$r.kb) \
		--sentences $(DATA)/relevance/wiki-sentences.gz \
		--descriptions $(DATA)/relevance/descriptions.parquet \
		--aliases $(DATA)/relevance/nationality.aliases

timings: peers
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/crowdlab.py $(DATA)

# The loop of `next`, annotating and `update`, against a real Label Studio on this machine.
label-studio: .venv/installed .venv/label-studio/installed
	$(BIN)/python tests/label_studio_loop.py .venv/label-studio/bin/label-studio

.venv/label-studio/installed:
	$(PYTHON) -m venv .venv/label-studio
	.venv/label-studio/bin/pip install -q label-studio==1.23.2
	touch $@

.venv/installed: pyproject.toml requirements-dev.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q --no-compile -r requirements-dev.txt -e .
	touch $@
