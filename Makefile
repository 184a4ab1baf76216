PYTHON ?= python3
BIN = .venv/bin
LOWEST = $(CURDIR)/.venv-lowest/bin
NEXT = .venv-next/bin
PRINT_SITE = import sysconfig; print(sysconfig.get_path("purelib"))
NUMERIC_TESTS = tests/numerics tests/data tests/checks
# Those that hold for every version of plotnine, and need no type checker.
GRAMMAR_TESTS = tests/grammar --ignore tests/grammar/test_images.py --ignore tests/grammar/test_typing.py

.PHONY: demo test lint test-wheel test-next-plotnine baselines bench limits error-rates mutants site

demo: .venv/.runtime
	$(BIN)/predcheck demo -o demo

test: lint
	$(BIN)/python -c "from predcheck.report.quarto import find_quarto; find_quarto()"
	$(BIN)/pytest -n 2 --dist loadgroup

lint: .venv/.tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The wheel at the lowest declared versions; its demo runs outside the checkout, in an ASCII locale.
test-wheel: .venv/.tools
	rm -rf dist .venv-lowest
	$(BIN)/python -m build --quiet
	$(PYTHON) -m venv .venv-lowest
	$(LOWEST)/pip install --quiet -r requirements/lowest.txt dist/*.whl
	$(LOWEST)/pytest -n 2 $(NUMERIC_TESTS) $(GRAMMAR_TESTS) tests/test_docs.py::test_survival_libraries \
		--deselect tests/data/test_input_types.py::test_mypy_rejects_exactly_the_wrong_calls
	folder=$$(mktemp -d) && cd $$folder && LC_ALL=C PYTHONUTF8=0 PYTHONCOERCECLOCALE=0 \
		$(LOWEST)/predcheck demo && rm -r $$folder

# The grammar on plotnine 0.16. Its pictures differ a little, so each figure's data are compared with 0.15's.
test-next-plotnine: .venv-next/.ready
	PYTHONPATH=tests/support $(BIN)/python tests/grammar/same_figures.py .venv-next/figures.pickle
	REFERENCE_FIGURES=.venv-next/figures.pickle $(NEXT)/python -m pytest -n 2 \
		-o python_files='test_*.py same_figures.py' $(GRAMMAR_TESTS)

baselines: .venv/.tools
	$(BIN)/pytest tests/grammar/test_images.py -k test_figure --mpl-generate-path=baseline_images

bench: .venv/.tools
	$(BIN)/python benchmarks/targets.py
	$(BIN)/python benchmarks/scaling.py

limits: .venv/.tools
	$(BIN)/python benchmarks/limits.py

error-rates: .venv/.tools
	OPENBLAS_NUM_THREADS=1 $(BIN)/python benchmarks/error_rates.py

mutants: .venv/.tools
	OPENBLAS_NUM_THREADS=1 SECONDS_A_MUTANT=60 $(BIN)/python tools/mutate.py $(NUMERIC_TESTS)

site: .venv/.tools
	$(BIN)/python tools/build_docs.py --site

.venv/.runtime: pyproject.toml requirements/test.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c requirements/test.txt -e .
	touch $@

.venv/.tools: .venv/.runtime
	$(BIN)/pip install --quiet -r requirements/test.txt
	touch $@

# It has its own plotnine, and takes every other package from .venv, which saves installing them again.
.venv-next/.ready: .venv/.tools requirements/next-plotnine.txt
	rm -rf .venv-next
	$(BIN)/python -m venv .venv-next
	echo "import site; site.addsitedir('$$($(BIN)/python -c '$(PRINT_SITE)')')" \
		> "$$($(NEXT)/python -c '$(PRINT_SITE)')/shared.pth"
	$(NEXT)/pip install --quiet -r requirements/next-plotnine.txt
	touch $@
