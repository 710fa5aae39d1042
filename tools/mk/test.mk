# The tests, on the release build, on a build for each sanitizer, and on arm64 under qemu.

SANITIZE_asan = -fsanitize=address,undefined -fno-sanitize-recover=all
SANITIZE_tsan = -fsanitize=thread

# gcc's shared UBSan runtime ignores log_path beside ASan, and tests/run finds reports through it.
STATIC_RUNTIMES = $(if $(findstring clang,$(shell $(CC) --version)),,-static-libasan -static-libubsan)

SETTINGS_asan = $(call sanitized,asan) LDFLAGS='$(STATIC_RUNTIMES)'
SETTINGS_tsan = $(call sanitized,tsan)
sanitized = BUILD=build/$1 PROGRAM=build/$1/etmdecode \
	CFLAGS='-O1 -g -fno-omit-frame-pointer $(SANITIZE_$1)'

# tests/run names the same folder to qemu.
SYSROOT = build/sysroot-arm64
SETTINGS_arm64 = BUILD=build/arm64 PROGRAM=build/arm64/etmdecode AR=aarch64-linux-gnu-ar \
	CC='aarch64-linux-gnu-gcc --sysroot=$(SYSROOT)' EMULATOR='qemu-aarch64 -L $(SYSROOT)'

RUN_TESTS = $(PYTHON) tests/run $(SUITE:%=--suite %)

.PHONY: test test-all test-libraries asan tsan arm64

test: BUILDS ?= release
test: SUITE ?= $(if $(TESTS),,quick)
test-all: BUILDS ?= release asan tsan arm64

test: setup-test ## Install what is missing and run the quick tests (TESTS="name...", BUILDS="asan")
test-all: setup-test-all ## The same for all tests, on all builds (SUITE=extended: all but the quick)

test test-all:
	@$(MAKE) test-libraries
	@for build in $(BUILDS); do $(MAKE) test-programs-$$build SUITE=$(SUITE) || exit; done
	@$(RUN_TESTS) $(BUILDS:%=--build %) $(TESTS)

# Tests import the Python package when they are listed, whichever build they are for.
test-libraries:
	@$(MAKE) -s $(PARALLEL) WERROR=1 $(SHARED_LIBRARY) $(STATIC_LIBRARY) $(EXAMPLES)

test-programs-%:
	@programs=$$($(RUN_TESTS) --programs --build $* $(TESTS)) && \
		if [ -n "$$programs" ]; then $(MAKE) -s $(PARALLEL) WERROR=1 $(SETTINGS_$*) $$programs; fi

asan tsan: ## Build build/asan/etmdecode (with UBSan) or build/tsan/etmdecode
	@$(MAKE) WERROR=1 $(SETTINGS_$@) build/$@/etmdecode

arm64: ## Cross-build build/arm64/etmdecode against Debian's arm64 libraries
	@$(MAKE) $(SETTINGS_$@) $(if $(DESTDIR),install,all)

arm64 test-programs-arm64: $(SYSROOT)/packages

# Unpacked, not installed: the host's own packages need not agree with them.
$(SYSROOT)/packages: setup-record
	@echo '$(PACKAGES_sysroot)' | cmp -s - $@ || { rm -rf $(@D) && \
		tools/sysroot $(@D) arm64 $(PACKAGES_sysroot) && echo '$(PACKAGES_sysroot)' >$@; }

$(BUILD)/tests/unit/%: $(BUILD)/tests/unit/%.o $(BUILD)/core.a
	$(call show,LINK)$(LINK) $(LDLIBS) -lcmocka

.SECONDARY: $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/unit/*.c))
