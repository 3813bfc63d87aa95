# Each target does its own set-up, in .venv, from the versions in constraints.txt.
PYTHON ?= python3
BIN := .venv/bin
# Python compiles the modules that are imported, which is far quicker than pip compiling them all.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: train test lint

train: .venv/with-train
	$(BIN)/python -m arcade_envs train minesweeper --minutes 2 --folder runs/quick

# With these, glibc spoils fresh and freed memory, so that compiled code which reads either fails its test.
test: .venv/with-dev
	MALLOC_PERTURB_=165 GLIBC_TUNABLES=glibc.malloc.tcache_count=0 $(BIN)/python -m pytest -n 2

lint: .venv/with-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

.venv/with-%: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-compile -c constraints.txt -e ".[$*]"
	touch $@
