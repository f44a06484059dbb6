PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test bench clean

run: .venv/installed
	$(BIN)/senses load-wordnet
	$(BIN)/senses annotate --corpus examples --job examples
	$(BIN)/senses show examples river.txt
	$(BIN)/senses db psql -X -P pager=off -c "SELECT document, word, synset, confidence FROM senses.annotations WHERE job = 'examples' AND lemma IN ('bank', 'crane', 'mouse') ORDER BY lemma, document, start_char"
	$(BIN)/senses similarity dog cat --explain

test: .venv/installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check --quiet .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest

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

.venv/installed-for-tests: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[test]'
	touch $@ .venv/installed
