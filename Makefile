PYTHON ?= python3
TORCH ?= torch==2.13.0
BIN = .venv/bin

.PHONY: demo test lint board

demo: .venv/core
	$(BIN)/evalkit demo

test: .venv/dev
	$(BIN)/pytest -q -n 2 --dist loadfile

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

board: .venv/core
	$(BIN)/evalkit leaderboard build leaderboard -o site

.venv/core: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e .
	touch $@

.venv/dev: .venv/core
	$(BIN)/pip install -q "$(TORCH)" -e ".[neural,cluster,tune,llm,parquet,dev]"
	touch $@
