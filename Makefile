# AnnData files need h5py, which has no wheel for Python 3.15 yet.
PYTHON ?= $(shell python3.14 -c '' 2>/dev/null && echo python3.14 || echo python3)
BIN := .venv/bin
NEW_ENOUGH := -c 'import sys; sys.exit(sys.version_info < (3, 14))'

.PHONY: run test lint kernels benchmark browser

run: .venv/app
	$(BIN)/python app.py $(ARGS)

# Two workers fill two cores, so BLAS's own threads would only spin.
test: .venv/tools node_modules browser
	$(MAKE) --jobs 2 lint kernels
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist worksteal

lint: .venv/tools node_modules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	npm run --silent check

kernels: .venv/tools
	$(BIN)/python -m gw_app.warmup

benchmark: .venv/tools browser
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python -m benchmarks $(ARGS)

# A try that failed leaves no uv, so the next one starts afresh.
$(BIN)/uv:
	@$(PYTHON) $(NEW_ENOUGH) \
	  || { echo "This needs Python 3.14 or later. Name one, as in: make run PYTHON=python3.14" >&2; exit 1; }
	$(PYTHON) -m venv --clear .venv
	$(BIN)/python -m pip install --quiet uv

# An environment made with too old a Python is made anew.
.venv/app: pyproject.toml requirements.txt | $(BIN)/uv
	@$(BIN)/python $(NEW_ENOUGH) || { rm $(BIN)/uv && $(MAKE) $(BIN)/uv; }
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python -r requirements.txt -e .
	touch $@

.venv/tools: .venv/app
	$(BIN)/uv pip install --quiet --python $(BIN)/python -c requirements.txt -e '.[test,benchmarks]'
	touch $@

node_modules: package.json
	npm install --silent --no-audit --no-fund
	touch $@

# An installed Chromium; else Debian's, as root; else Playwright's own download.
browser: .venv/tools
	@test -n "$$CHROMIUM" || command -v chromium >/dev/null || command -v google-chrome >/dev/null \
	  || { test "$$(id -u)" = 0 && apt-get update -qq && apt-get install -y -qq chromium >/dev/null; } \
	  || $(BIN)/playwright install chromium
