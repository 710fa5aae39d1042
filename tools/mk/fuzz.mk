# Fuzzing, with libFuzzer. tests/fuzz/targets.py holds the table of targets.

FUZZERS = files trace engines
SETTINGS_fuzz = BUILD=build/fuzz CC=clang \
	CFLAGS='-O1 -g -fno-omit-frame-pointer -fsanitize=fuzzer-no-link $(SANITIZE_asan)'

.PHONY: fuzz fuzzers

fuzz: setup-fuzz ## Fuzz each target in turn (DURATION=600 seconds, TARGETS="name...")
	@$(MAKE) -s $(PARALLEL) all fuzzers
	@$(PYTHON) -m tests.fuzz $(DURATION:%=--duration %) $(TARGETS)

fuzzers:
	@$(MAKE) $(SETTINGS_fuzz) $(FUZZERS:%=build/fuzz/%)

$(FUZZERS:%=$(BUILD)/%): $(BUILD)/%: $(BUILD)/tests/fuzz/%.o $(BUILD)/tests/fuzz/scene.o \
		$(filter-out %/main.o,$(CLI_OBJECTS)) $(BUILD)/core.a
	$(call show,LINK)$(LINK) -fsanitize=fuzzer $(LDLIBS)

$(BUILD)/engines: $(BUILD)/tests/fuzz/encoder.o
