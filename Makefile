# A thin front for CMake. `make` builds; demo, test, bench and package first install what they need.
# Not taken from the environment, where conda's compilers give it another meaning.
BUILD = build
CMAKE_FLAGS ?=
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
# Debian's pytest belongs to Debian's Python, which need not be the first on PATH.
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)
# The shell chooses, since `make test` may have only just made that environment.
TEST_PYTHON = $$(command -v $(BUILD)/venv/bin/python || echo $(PYTHON))

.PHONY: all demo test bench install package docs interface clean

all:
	@cmake -S . -B $(BUILD) --log-level=WARNING $(CMAKE_FLAGS)
	@cmake --build $(BUILD) --parallel $(JOBS) -- --no-print-directory

demo:
	@scripts/setup build demo
	@scripts/get-duckdb $(BUILD)
	@$(MAKE) --no-print-directory all
	@scripts/demo $(BUILD)

test:
	@scripts/setup build test
	@scripts/get-duckdb $(BUILD)
	@scripts/get-test-tools $(BUILD) $(PYTHON)
	@$(MAKE) --no-print-directory all CMAKE_FLAGS="-DPERFLOOM_TESTS=ON $(CMAKE_FLAGS)"
	cd $(BUILD) && ctest --output-on-failure --parallel $(JOBS)
	PERFLOOM=$(BUILD)/perfloom $(TEST_PYTHON) -m pytest -q --numprocesses $(JOBS)

bench:
	@scripts/setup build bench
	@scripts/get-duckdb $(BUILD)
	@$(MAKE) --no-print-directory all
	$(PYTHON) benchmarks/run.py $(BUILD)/perfloom $(BUILD)/bench $(BENCH_FLAGS)

install: all
	cmake --install $(BUILD) --prefix $(PREFIX)

package:
	@scripts/setup build package
	@$(MAKE) --no-print-directory all
	@$(PYTHON) scripts/package.py $(BUILD) $(PACKAGES)

interface: all
	PERFLOOM=$(BUILD)/perfloom PYTHONPATH=tests $(TEST_PYTHON) -m support.interface > $(BUILD)/interface.txt
	mv $(BUILD)/interface.txt tests/interface.txt

docs: all
	$(PYTHON) scripts/table_reference.py $(BUILD)/perfloom > docs/tables.md

clean:
	rm -rf $(BUILD)
