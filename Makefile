PYTHON ?= python3
BIN := .venv/bin
DATA ?= ../shared/data

.PHONY: demo test lint peers scores timings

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
	$(BIN)/python benchmarks/accuracy.py $(DATA)
	$(BIN)/python benchmarks/claims.py quality $(DATA)/claims
	$(BIN)/python benchmarks/graphs.py exact places codex --data $(DATA)/graphs
	$(BIN)/cobayes score --cross-validate \
		$(foreach r,profession nationality,--train $(DATA)/relevance/$r.train --kb $(DATA)/relevance/$r.kb) \
		--sentences $(DATA)/relevance/wiki-sentences.gz \
		--descriptions $(DATA)/relevance/descriptions.parquet \
		--aliases $(DATA)/relevance/nationality.aliases

timings: peers
	$(BIN)/python benchmarks/speed.py --data $(DATA)
	$(BIN)/python benchmarks/crowdlab.py $(DATA)

.venv/installed: pyproject.toml requirements-dev.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -r requirements-dev.txt -e .
	touch $@
