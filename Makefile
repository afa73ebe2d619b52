BIN := .venv/bin
ISOLATED := $(BIN)/python scripts/isolated.py

.PHONY: run test lint demo screenshot keys bench states soak pins env rig

run: env  ## Open the dashboard from this checkout
	@$(BIN)/orbit $(ARGS)

test: lint rig  ## Every check; ARGS goes to pytest
	$(ISOLATED) $(BIN)/pytest -q -n 3 --dist worksteal $(ARGS)

lint: env
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

demo: rig  ## The dashboard in a throwaway home, beside three real agents on mock models
	@$(ISOLATED) $(BIN)/python -m lab.demo

screenshot: rig  ## Redraw the README's picture from the demo
	$(ISOLATED) $(BIN)/python -m lab.demo --screenshot docs/screenshot.svg

keys: env  ## Rewrite the key reference from the key table
	$(ISOLATED) $(BIN)/python scripts/key_reference.py > docs/keys.md

bench: rig  ## Time orbit beside its peers; ARGS picks suites
	@scripts/setup.sh peers
	$(ISOLATED) $(BIN)/python -m benchmarks $(ARGS)

states: rig  ## Measure how often the state is right, and how late; ARGS may be --older
	@scripts/setup.sh older
	$(ISOLATED) $(BIN)/python -m benchmarks.states $(ARGS)

soak: rig  ## Watch the dashboard's memory and open files for an hour
	$(ISOLATED) $(BIN)/python -m benchmarks.soak $(ARGS)

pins:  ## Resolve pyproject.toml into requirements/
	@scripts/setup.sh pins

env:
	@scripts/setup.sh env

rig: env
	@scripts/setup.sh rig
