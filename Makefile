PYTHON_VERSION := $(shell cat .python-version)
PYTHON ?= python$(PYTHON_VERSION)
# Paths in recipes are relative, so that the checkout's own may hold a space.
BIN := .venv/bin
READY := .venv/.ready
BOOK_TESTS := tests/book tests/site tests/test_benchmarks.py
# Kernels are started as "python", which must be this environment's.
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: book site test test-latest test-site test-variations mutants mutants-core mutants-tables mutants-compare pdf lab verdicts bench rerun lock clean

book: $(READY)
	$(BIN)/jupyter-book build . --warningiserror --nitpick --keep-going

test: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/pytest -m "not site and not variations"
	@echo "Skipped: the tests of the built site, which need Chromium. Run them with: make test-site"

# imbalanced-learn caps scikit-learn's version, so this environment omits it and ignores the lock.
LATEST := _build/latest
test-latest:
	$(PYTHON) -m venv --clear $(LATEST)
	$(LATEST)/bin/pip install --quiet --editable . pytest beautifulsoup4 polars "dask[dataframe,distributed]"
	$(LATEST)/bin/python -c "import sklearn; print('scikit-learn', sklearn.__version__)"
	$(LATEST)/bin/pytest lberlib tests $(addprefix --ignore=,$(BOOK_TESTS))

test-site: book
	$(BIN)/pytest -m site

test-variations: $(READY)
	$(BIN)/pytest -m variations

# Each part of the library is mutated against its own tests only, which keeps a run to about an hour.
MUTATE = rm -rf _build/mutants && OMP_NUM_THREADS=1 PYTEST_ADDOPTS="$(addprefix --ignore=,$(1))" \
	$(BIN)/mutmut run $(foreach part,$(2),"lberlib.$(part).*") && $(BIN)/mutmut results | sed -n /survived/p
CORE_TESTS = tests/evaluation tests/losses tests/metrics tests/models tests/calibration \
	tests/_model_selection

mutants: mutants-core mutants-tables mutants-compare

mutants-core: $(READY)
	$(call MUTATE,tests/comparison,metrics losses calibration _model_selection evaluation \
		models._base models._binary_rule models._decision_rule models._minimum_risk \
		models._out_of_fold models._scores models._logit_adjustment models._validation_calibration \
		models._estimator_scores models._fold_scores)

mutants-tables: $(READY)
	$(call MUTATE,$(wildcard tests/comparison/test_*.py) $(CORE_TESTS),comparison._tables)

mutants-compare: $(READY)
	$(call MUTATE,tests/comparison/_tables $(CORE_TESTS),comparison._compare \
		comparison._cross_validation comparison._selection comparison._result \
		comparison._predictions comparison._result_tables comparison._summary \
		comparison._training_rows comparison._workbooks)

pdf: $(READY)
	$(BIN)/jupyter-book build . --builder latex --warningiserror --keep-going
	cd _build/latex && latexmk -pdf -quiet -interaction=nonstopmode -halt-on-error lberlib.tex

# The site links to the PDF, and names it in its citation tags, if the PDF was built first.
site: pdf
	$(MAKE) book

lab: $(READY)
	$(BIN)/python -m lberbook.notebooks
	$(BIN)/jupyter lab --KernelManager.transport_encryption=auto notebooks

verdicts: $(READY)
	$(BIN)/python -m benchmarks.verdicts

bench: $(READY)
	$(BIN)/python -m benchmarks.speed
	$(BIN)/python -m benchmarks.scaling
	$(BIN)/python -m benchmarks.reading
	$(BIN)/python -m benchmarks.coverage
	$(BIN)/python -m benchmarks.real_data $(if $(DATA),"$(DATA)")

rerun: $(READY)
	binder/rerun

lock: $(READY)
	$(BIN)/pip install --quiet --upgrade uv
	$(BIN)/uv pip compile --quiet --upgrade --universal --python-version $(PYTHON_VERSION) \
		--all-extras --no-header --no-annotate pyproject.toml --output-file requirements.lock

clean:
	rm -rf _build

$(READY): pyproject.toml requirements.lock .python-version
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --quiet --requirement requirements.lock
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@
