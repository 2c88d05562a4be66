# The test and lint targets of the top Makefile.

SANITIZED = $(BUILD)/sanitized
SANITIZE = -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer -U_FORTIFY_SOURCE
UNIT_TESTS = $(patsubst %.c,%,$(wildcard tests/unit/*.c))
FUZZERS = $(filter-out fuzz,$(basename $(notdir $(wildcard tests/fuzz/*.c))))
STAND_INS = $(BUILD)/nvml/libnvidia-ml.so.1 $(BUILD)/nvml/libcuda.so.1
FUZZ_SECONDS ?= 600
# The depth of the stack varies with its address, so to go by it would make each run try other inputs.
FUZZ_CFLAGS = -fsanitize=fuzzer-no-link -fno-sanitize-coverage=stack-depth
PYTEST = HOSTTUNE_BUILD=$(abspath $(BUILD)) PYTHONDONTWRITEBYTECODE=1 $(PYTHON) -m pytest

C_FILES = agent/main.c $(SOURCES) $(wildcard tests/*/*.c)
# Only the guest has the kernel's headers for this, and there it is built with -Werror.
GUEST_MODULE = tests/vm/labdcb/labdcb.c
HEADERS = $(wildcard agent/*/*.h agent/*/*/*.h tests/*/*.h)
SHELL_FILES = $(shell grep -rlE '^(.!/bin/(ba)?sh|. shellcheck shell)' .ci fleet packaging scripts tests units)
PYTHON_SOURCES = $(wildcard scripts/*.py fleet/ansible/roles/*/library/*.py)

$(BUILD)/tests/unit/%: tests/unit/%.c $(OBJECTS) $(HEADERS)
	@mkdir -p $(@D)
	$(COMPILE) $(LDFLAGS) -o $@ $< $(OBJECTS) $(LIBRARY_LIBS) -lcmocka

$(BUILD)/watched: tests/support/watched.c $(BUILD)/agent/main.o $(OBJECTS)
	$(COMPILE) $(LDFLAGS) -o $@ $^ -Wl,--wrap=host_open,--wrap=child_run,--wrap=systemd_active_for $(LIBRARY_LIBS)

$(BUILD)/faults.so: tests/support/faults.c
	@mkdir -p $(@D)
	$(CC) $(OWN_CFLAGS) -O1 -g -shared -fPIC -o $@ $< -ldl

# Like the real one, it asks for the parts of an old C library.
$(BUILD)/nvml/libnvidia-ml.so.1: tests/support/nvml.c tests/support/nvml_uuids.c
	@mkdir -p $(@D)
	$(CC) $(OWN_CFLAGS) -O1 -g -shared -fPIC -o $@ $^ -Wl,--no-as-needed -l:libpthread.so.0 -l:libdl.so.2 -l:librt.so.1

$(BUILD)/nvml/libcuda.so.1: tests/support/cuda.c
	@mkdir -p $(@D)
	$(CC) $(OWN_CFLAGS) -O1 -g -shared -fPIC -o $@ $<

$(BUILD)/allocations.so: tests/support/allocations.c
	$(CC) $(OWN_CFLAGS) -O1 -g -shared -fPIC -o $@ $<

$(FUZZERS:%=$(BUILD)/%): $(BUILD)/%: $(BUILD)/tests/fuzz/%.o $(BUILD)/tests/fuzz/fuzz.o $(OBJECTS)
	$(CC) $(CFLAGS) -fsanitize=fuzzer -o $@ $^ $(LIBRARY_LIBS)

test-programs:
	@scripts/install-deps build test
	@$(MAKE) -s -j$(JOBS) all $(BUILD)/faults.so $(STAND_INS)
	@$(MAKE) -s -j$(JOBS) BUILD=$(SANITIZED) CFLAGS='$(SANITIZE)' $(SANITIZED)/hosttune $(SANITIZED)/watched \
		$(UNIT_TESTS:%=$(SANITIZED)/%)

test: test-programs
	@for program in $(UNIT_TESTS:%=$(SANITIZED)/%); do $$program || exit; done
	$(PYTEST) -n $(JOBS) tests/cli $(TESTS)

test-faults: test-programs $(BUILD)/allocations.so
	$(PYTEST) -n $(JOBS) tests/faults $(TESTS)

fuzz:
	@scripts/install-deps build demo fuzz
	@$(MAKE) -s -j$(JOBS) BUILD=$(BUILD)/fuzz CC=clang CFLAGS='$(SANITIZE) $(FUZZ_CFLAGS)' \
		$(FUZZERS:%=$(BUILD)/fuzz/%)
	tests/fuzz/run $(BUILD)/fuzz $(if $(FUZZ_RUNS),$(FUZZ_RUNS)x,$(FUZZ_SECONDS)) $(TESTS)

$(BUILD)/every-key $(BUILD)/touch-memory: $(BUILD)/%: tests/vm/%.c
	$(CC) $(OWN_CFLAGS) -O2 -g -o $@ $<

test-vm:
	@scripts/install-deps build vm
	@$(MAKE) -s -j$(JOBS) all $(STAND_INS) $(BUILD)/every-key $(BUILD)/touch-memory
	@$(MAKE) -s image
	BUILD=$(BUILD) tests/vm/run $(TESTS)

# Debian has promtool only in the server's package, and installing that would start the server.
$(BUILD)/tools/promtool:
	@mkdir -p $(@D)
	cd $(@D) && if command -v promtool; then ln -sf "$$(command -v promtool)" .; else apt-get -qq download prometheus && \
		dpkg --fsys-tarfile prometheus_*.deb | tar -x --strip-components=3 ./usr/bin/promtool && rm prometheus_*.deb; fi

test-fleet:
	@scripts/install-deps build test fleet
	@$(MAKE) -s -j$(JOBS) all $(BUILD)/tools/promtool
	@$(MAKE) -s deb rpm image >$(BUILD)/packages.log 2>&1 || { cat $(BUILD)/packages.log; exit 1; }
	$(PYTEST) -n $(JOBS) tests/fleet $(TESTS)

# The tree tests, on a build for Grace. LD_PRELOAD is for the emulated program, so it goes through QEMU_SET_ENV.
test-aarch64:
	@scripts/install-deps build test cross
	@$(MAKE) -s -j$(JOBS) all
	tests/cross/build $(BUILD)/aarch64
	HOSTTUNE_EMULATED=$(abspath $(BUILD))/aarch64 $(PYTEST) -n $(JOBS) tests/cli $(TESTS)

$(BUILD)/floor: tests/bench/floor.c
	$(COMPILE) $(LDFLAGS) -o $@ $< -Wl,--no-as-needed $(LIBRARY_LIBS)

# TESTS=trees or TESTS=guest runs one half.
bench:
	@scripts/install-deps build test bench
	@$(MAKE) -s -j$(JOBS) all $(BUILD)/floor $(BUILD)/faults.so $(STAND_INS)
	$(if $(filter guest,$(TESTS)),,HOSTTUNE_BUILD=$(abspath $(BUILD)) PYTHONPATH=scripts:tests/support $(PYTHON) -B tests/bench/trees.py $(BUILD))
	$(if $(filter guest,$(TESTS)),,HOSTTUNE_BUILD=$(abspath $(BUILD)) PYTHONPATH=scripts:tests/support $(PYTHON) -B tests/bench/fleets.py $(BUILD))
	$(if $(filter guest,$(TESTS)),,HOSTTUNE_BUILD=$(abspath $(BUILD)) PYTHONPATH=scripts:tests/support $(PYTHON) -B tests/bench/doctor.py $(BUILD))
	$(if $(filter trees,$(TESTS)),,@$(MAKE) -s test-vm TESTS='bench nics-bench')

TIDY_TARGETS = $(C_FILES:%=tidy/%)
# How many states the analyzer explores in a function. CI gives a lower number than clang's own, to save minutes.
ANALYZER_NODES ?= 225000
ANALYZER_DEPTH = -Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_NODES)

lint:
	@scripts/install-deps build lint
	clang-format --dry-run --Werror $(C_FILES) $(HEADERS) $(GUEST_MODULE)
	gcc $(OWN_CFLAGS) $(LIBRARY_CFLAGS) -Werror -fsyntax-only $(C_FILES)
	clang $(OWN_CFLAGS) $(LIBRARY_CFLAGS) -Werror -fsyntax-only $(C_FILES)
	@$(MAKE) -s -k -j$(JOBS) $(TIDY_TARGETS)
	shellcheck -x $(SHELL_FILES)
	$(PYTHON) -m flake8 fleet scripts tests
	$(PYTHON) -m mypy --strict --cache-dir $(BUILD)/mypy $(PYTHON_SOURCES)

$(TIDY_TARGETS): tidy/%:
	@output=$$(clang-tidy --quiet $* -- $(OWN_CFLAGS) $(LIBRARY_CFLAGS) $(ANALYZER_DEPTH) 2>&1) || { echo "$$output"; exit 1; }

format:
	clang-format -i $(C_FILES) $(HEADERS) $(GUEST_MODULE)

-include $(wildcard $(BUILD)/tests/fuzz/*.d)

.PHONY: test-programs test test-faults fuzz test-vm test-fleet test-aarch64 bench lint format $(TIDY_TARGETS)
