# The tests, on the release build and on a build for each sanitizer.

BUILDS ?= release asan tsan

SANITIZE_asan = -fsanitize=address,undefined -fno-sanitize-recover=all
SANITIZE_tsan = -fsanitize=thread

# gcc's shared UBSan runtime ignores log_path beside ASan, and tests/run finds reports through it.
STATIC_RUNTIMES = $(if $(findstring clang,$(shell $(CC) --version)),,-static-libasan -static-libubsan)

SETTINGS_asan = $(call sanitized,asan) LDFLAGS='$(STATIC_RUNTIMES)'
SETTINGS_tsan = $(call sanitized,tsan)
sanitized = BUILD=build/$1 PROGRAM=build/$1/etmdecode \
	CFLAGS='-O1 -g -fno-omit-frame-pointer $(SANITIZE_$1)'

RUN_TESTS = $(PYTHON) tests/run

.PHONY: test asan tsan

test: setup-test ## Install what is missing and run the tests (TESTS="name...", BUILDS="release asan tsan")
	@for build in $(BUILDS); do $(MAKE) test-programs-$$build || exit; done
	@$(RUN_TESTS) $(BUILDS:%=--build %) $(TESTS)

test-programs-%:
	@programs=$$($(RUN_TESTS) --programs --build $* $(TESTS)) && \
		if [ -n "$$programs" ]; then $(MAKE) -s $(PARALLEL) $(SETTINGS_$*) $$programs; fi

asan tsan: ## Build build/asan/etmdecode (with UBSan) or build/tsan/etmdecode
	@$(MAKE) $(SETTINGS_$@)

$(BUILD)/tests/unit/%: $(BUILD)/tests/unit/%.o $(BUILD)/core.a
	$(call show,LINK)$(LINK) $(LDLIBS) -lcmocka

.SECONDARY: $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/unit/*.c))
