# make crawl SEED=https://example.org/ [DB=site.db] [ARGS='--max-pages 500']
PYTHON ?= python3
BIN := .venv/bin

# A URL may hold `$`, `&` or quotes, so the shell gets it through the environment.
unexport SEED
export CRAWL_SEED := $(value SEED)
export CRAWL_DB := $(value DB)
SITE_DB = $$(printf '%s\n' "$${CRAWL_SEED:-demo}" \
	| sed -E 's|^[A-Za-z]+://||; s|[/?\# ].*||; s|.*@||; s|[^[:alnum:].-]|_|g').db
FILE = "$${CRAWL_DB:-$(SITE_DB)}"
unexport ARGS

.PHONY: crawl rank test test-bounds test-cluster lint bench

# An incomplete crawl (3) is ranked, so its top pages are shown before the target fails.
TOP = $(if $(filter --no-rank,$(value ARGS)),true,$(BIN)/crawlrank top $(FILE) -n 10)
THEN_TOP = code=$$?; case $$code in 0|3) $(TOP) || exit;; esac; exit $$code

crawl: .venv/has-product
ifneq ($(value SEED),)
	@set -f; $(BIN)/crawlrank crawl $(FILE) $$CRAWL_SEED $(value ARGS); $(THEN_TOP)
else ifneq ($(wildcard $(filter-out demo.db,$(value DB))),)
	@$(BIN)/crawlrank crawl $(FILE) $(value ARGS); $(THEN_TOP)
else
	@$(BIN)/python -m crawlrank.demo $(FILE) --delay 0.05 $(value ARGS); $(THEN_TOP)
endif

rank: .venv/has-product
	@$(BIN)/crawlrank rank $(FILE) $(value ARGS)

test: .venv/has-test
	$(BIN)/python -m pytest -q -rsfE -n auto $(value ARGS)

# The kernels that read pages and URLs, with every index checked. The first file proves that it is.
test-bounds: .venv/has-test
	NUMBA_BOUNDSCHECK=1 $(BIN)/python -m pytest -q -rsfE tests/analysis/compiled/bounds_check.py \
		tests/crawler/extract tests/analysis/duplicates tests/analysis/text/test_prose.py \
		tests/crawler/frontier/test_frontier.py $(value ARGS)

test-cluster: .venv/has-test .venv/has-ray
	$(BIN)/python -m tests.cluster.network $(BIN)/python -m pytest -q tests/cluster/test_on_ray.py $(value ARGS)

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python .ci/check_wheel.py

bench: .venv/has-bench
	$(BIN)/python -m benchmarks $(value ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/has-%: pyproject.toml | $(BIN)/python
	@echo "installing into .venv" >&2
	@$(BIN)/python -m pip install --quiet --editable '.$(if $(filter product,$*),,[$*])' >&2
	@touch $@
