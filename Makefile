PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: run test lint pytest bench clean

run: .venv/installed
	$(BIN)/senses load-wordnet
	$(BIN)/senses annotate --corpus examples --job examples
	$(BIN)/senses show examples river.txt
	$(BIN)/senses db psql -X -P pager=off -c "SELECT document, word, synset, confidence FROM senses.annotations WHERE job = 'examples' AND lemma IN ('bank', 'crane', 'mouse') ORDER BY lemma, document, start_char"
	$(BIN)/senses similarity dog cat --explain

# Without bytecode, each command that a test starts would compile its modules again.
test: export PYTHONDONTWRITEBYTECODE =
test: .venv/installed-for-tests
	$(MAKE) --no-print-directory -j 2 lint pytest

lint: .venv/installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check --quiet .
	$(BIN)/lint-imports
	$(BIN)/mypy

pytest: .venv/installed-for-tests
	$(BIN)/pytest -n 2 --dist loadgroup --no-loadscope-reorder

bench: export PYTHONDONTWRITEBYTECODE =
bench: .venv/installed-for-tests
	$(BIN)/python -m benchmarks $(ONLY)

clean:
	rm -rf .venv build dist *.egg-info

$(BIN)/python:
	$(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }

# pip would compile every module on one core, the libraries' own tests too.
.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-compile --editable .
	$(BIN)/python -m compileall -qq -j 0 -x /tests/ .venv/lib senses || true
	touch $@

# The tests import a small part of these packages, and Python compiles that part as they do.
.venv/installed-for-tests: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-compile --editable '.[test]'
	touch $@
