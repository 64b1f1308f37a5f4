# make train export site [CONFIG=source] [DATA=path] [OUT=folder] [SET="train.epochs=1 ..."]
.PHONY: all train export site serve setup test quick lowest check bench pretrain
.NOTPARALLEL:

PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt --editable
# The extra gpu, where NVIDIA's driver lists one.
GPU = $(shell nvidia-smi -L >/dev/null 2>&1 && echo gpu)

# The install compiles nothing, so imports are slow until Python may cache them.
unexport PYTHONDONTWRITEBYTECODE
# Each of two workers has a core.
ONE_THREAD := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1

# Users' values reach commands through the environment, so that they stay text.
override CONFIG := $(value CONFIG)
override DATA := $(value DATA)
override OUT := $(value OUT)
export CONFIG DATA OUT
FOLDER := "$$($(BIN)/python -m pastcast.cli.make_folder)"
ASSETS := exporter/assets/.built
SITE_SOURCES := $(shell find site -name generated -prune -o -type f -print)
NETWORK_SOURCES := $(shell find trainer/models/pretrained -name __pycache__ -prune -o -type f -print)
LOWEST := .venv-lowest
# The tests that start neither Keras nor a browser.
QUICK_TESTS := tests/forecasting tests/data --ignore tests/data/test_fetch.py \
	tests/core/test_config.py tests/core/test_judge.py tests/core/test_metrics.py
SMALL_BUILD := split.train_start=2012-07-15 split.validation_start=2012-09-01 split.test_end=2012-09-25 \
	train.epochs=1 models.pretrained.batches=3 models.lstm.units=[8] models.blend={}

# The environment is made afresh if it is broken or was moved, or if another Python is asked for.
# One that never finished installing follows the default Python too.
ASKED := $(or $(filter-out file,$(origin PYTHON)),$(if $(wildcard $(VENV)/.installed),,default))
WHICH := -c 'import sys; print(sys.version, sys.base_prefix)'
USABLE := $(shell $(BIN)/pip --version >/dev/null 2>&1 && \
	{ [ -z "$(ASKED)" ] || [ "$$($(BIN)/python $(WHICH))" = "$$($(PYTHON) $(WHICH))" ]; } && echo yes)
ifndef USABLE
.PHONY: $(VENV)/pyvenv.cfg
endif

all: train export site

train: $(VENV)/.installed
	@$(BIN)/pastcast train $${CONFIG:+"$$CONFIG"} $${DATA:+--data "$$DATA"} --out $(FOLDER) \
		$(addprefix --set ,$(SET))

export: $(VENV)/.installed $(ASSETS)
	@$(BIN)/pastcast export $(FOLDER)

site: $(VENV)/.installed $(ASSETS)
	@$(BIN)/pastcast site $(FOLDER)

serve: $(VENV)/.installed
	@$(BIN)/pastcast serve $(FOLDER)

setup: $(VENV)/.installed $(ASSETS)

check: $(VENV)/.developing $(ASSETS)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent check

test: check
	command -v chromium || command -v chromium-browser || $(BIN)/playwright install chromium
	$(ONE_THREAD) $(BIN)/pytest --numprocesses 2 --dist loadfile

quick: $(VENV)/.developing
	$(ONE_THREAD) $(BIN)/pytest --numprocesses 2 --quiet $(QUICK_TESTS)

# The quick tests and a small build, with each dependency at the lowest version that it may have.
lowest: $(VENV)/.developing $(ASSETS)
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct -r pyproject.toml
	$(BIN)/uv pip install --quiet --python $(LOWEST) --no-deps --editable .
	$(BIN)/uv pip install --quiet --python $(LOWEST) hypothesis pytest-xdist
	$(ONE_THREAD) $(LOWEST)/bin/pytest --numprocesses 2 --quiet $(QUICK_TESTS)
	$(LOWEST)/bin/pastcast build bikes --out $(LOWEST)/out $(addprefix --set ,$(SMALL_BUILD))

bench: $(VENV)/.developing $(ASSETS)
	$(BIN)/python -m benchmarks $(ONLY)

pretrain: $(VENV)/.installed
	$(BIN)/python -m pastcast.trainer.models.pretrained.pretrain

$(VENV)/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "pastcast needs Python 3.11 or later. Name one: make PYTHON=python3.13" >&2; exit 2; }
	rm -rf $(VENV)
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt $(VENV)/pyvenv.cfg
	$(INSTALL) '.$(GPU:%=[%])'
	@touch $@

$(VENV)/.developing: pyproject.toml constraints.txt $(VENV)/pyvenv.cfg
	$(INSTALL) '.[$(GPU:%=%,)dev]'
	@touch $@ $(VENV)/.installed

node_modules/.package-lock.json: package-lock.json
	npm ci --no-audit --no-fund

$(ASSETS): node_modules/.package-lock.json $(SITE_SOURCES) $(NETWORK_SOURCES) | $(VENV)/.installed
	npm run --silent build
	$(BIN)/python -m pastcast.api.playground
	@touch $@
