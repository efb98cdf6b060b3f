# The usual commands, over CMake. Each installs what it lacks, and says so first.
BUILD ?= build
TOPROPE_VENV ?= $(BUILD)/venv
export TOPROPE_BUILD := $(abspath $(BUILD))

PYTHON = $(TOPROPE_VENV)/bin/python
BUILD_PACKAGES = gcc g++ libc6-dev cmake ninja-build python3 libsleef-dev libcsv-dev libcjson-dev \
	libcmocka-dev pkg-config
FILES = git ls-files -z --cached --others --exclude-standard
# clang-tidy can read the CUDA back end only in a build that has it.
HAS_CUDA = $(shell grep -s TOPROPE_CUDA:BOOL=ON $(BUILD)/CMakeCache.txt)
UNBUILT = $(if $(HAS_CUDA),,':!src/backend/cuda/' ':!tests/cuda/')

.PHONY: sdk demo test bench test-llama bench-llama test-torch bench-torch bench-watch test-wheel docs lint \
	bench-wide bench-interfaces bench-growth bench-callers benchmarks test-cuda install clean configure
.NOTPARALLEL:

sdk: configure
	cmake --build $(BUILD) --target sdk

demo: sdk
	cmake --build $(BUILD) --target example_demo
	$(BUILD)/examples/demo

test: configure
	@tools/setup/packages.sh zsh
	@tools/setup/venv.sh $(TOPROPE_VENV) tests/requirements.txt
	cmake --build $(BUILD)
	ctest --test-dir $(BUILD) --output-on-failure --no-tests=error -j $$(nproc)
	$(PYTHON) -m pytest -q

# With ARGS or on a card, only the headline cases: the others' peers run on the CPU.
ONLY_HEADLINE = $(ARGS)$(filter cuda,$(TOPROPE_DEVICE))
bench: benchmarks
	$(PYTHON) -m bench $(ARGS)
	$(if $(ONLY_HEADLINE),,$(PYTHON) -m bench.interfaces)
	$(if $(ONLY_HEADLINE),,$(PYTHON) -m bench.wide)

bench-wide: benchmarks
	$(PYTHON) -m bench.wide $(ARGS)

bench-interfaces: benchmarks
	$(PYTHON) -m bench.interfaces $(ARGS)

bench-growth: benchmarks
	$(PYTHON) -m bench.wide.growth $(ARGS)

bench-callers: benchmarks
	$(PYTHON) -m bench.callers

benchmarks: configure
	@tools/setup/venv.sh $(TOPROPE_VENV) bench/requirements.txt
	cmake --build $(BUILD) --target benchmarks

# Needs a card, and fails without one.
test-cuda: configure
	cmake --build $(BUILD)
	TOPROPE_DEVICE=cuda $(BUILD)/sdk/bin/toprope info
	ctest --test-dir $(BUILD) --output-on-failure --no-tests=error -R cuda/card/
	tests/cuda/sanitize.sh $(BUILD)

test-llama: sdk
	tools/llama/run.sh -m pytest -q -rP tests/llama

bench-llama: sdk
	tools/llama/run.sh -m bench.llama $(ARGS)

test-torch: sdk
	for soc in Ascend950 Ascend910B; do \
		TOPROPE_SOC=$$soc TOPROPE_DEVICES=2 tools/torch/run.sh -m pytest -q tests/torch $(ARGS) || exit; \
	done

bench-torch: sdk
	tools/torch/run.sh -m bench.torch_models $(ARGS)

bench-watch: sdk
	tools/torch/run.sh -m bench.watched $(ARGS)

test-wheel:
	@tools/setup/packages.sh gcc libc6-dev git python3-venv
	@tools/setup/venv.sh $(TOPROPE_VENV) tests/requirements.txt
	$(PYTHON) -m pytest -q tests/wheel

docs: configure
	cmake -E copy $(BUILD)/generated/operators.md docs/operators.md

lint: configure
	@tools/setup/packages.sh git clang-format clang-tidy shellcheck
	@tools/setup/venv.sh $(TOPROPE_VENV) tools/requirements.txt
	$(FILES) '*.c' '*.cpp' '*.h' '*.cu' '*.cuh' | xargs -0 clang-format --dry-run --Werror
	$(PYTHON) -m ruff format --check
	$(PYTHON) -m ruff check
	$(PYTHON) -m mypy
	$(FILES) '*.sh' .ci/run cmake/sdk/bin/npu-smi | xargs -0 shellcheck -x
	$(FILES) '*.c' '*.cpp' $(UNBUILT) | \
		xargs -0 -n 4 -P $$(nproc) clang-tidy --quiet -p $(BUILD)

PREFIX ?= /usr/local/toprope
install: sdk
	cmake --install $(BUILD) --prefix "$(PREFIX)"

clean:
	rm -rf $(BUILD)

configure:
	@tools/setup/packages.sh $(BUILD_PACKAGES)
	cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING $(CMAKE_FLAGS)
