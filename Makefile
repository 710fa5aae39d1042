# `make help` lists the targets. Build products go to build/, and the program to ./etmdecode.

BUILD ?= build/release
PROGRAM ?= etmdecode
CFLAGS ?= -O2 -g
LANGUAGE = -std=c11 -D_GNU_SOURCE -I. -pthread
WARNINGS = -Wall -Wextra -Wconversion
# The command and the libraries share their objects. With names hidden, that costs the command nothing.
SHAREABLE = -fPIC -fvisibility=hidden
ALL_CFLAGS = $(LANGUAGE) $(SHAREABLE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS)
LDLIBS = -Wl,--as-needed -ldw -lelf -liberty -lzstd
LINK = $(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^

# Debian's, which sees the modules that apt installs; the first on the PATH may not.
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)
export PYTHONPYCACHEPREFIX = $(CURDIR)/build/pycache

MAKEFLAGS += --no-print-directory --no-builtin-rules
PARALLEL = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

# Goes in front of a command, to print one short line in its place unless V=1.
show = $(if $(V),,@printf '  %-4s %s\n' $1 $@ && )

built = $(wildcard $(BUILD)/*/$1 $(BUILD)/*/*/$1 $(BUILD)/*/*/*/$1)

FOLDERS = cli api output analysis session decoder addrspace binaries perfio arch-arm64 base
SOURCES = $(wildcard $(FOLDERS:%=%/*.c) $(FOLDERS:%=%/*/*.c))
CLI_OBJECTS = $(patsubst %.c,$(BUILD)/%.o,$(filter cli/%,$(SOURCES)))
CORE_OBJECTS = $(patsubst %.c,$(BUILD)/%.o,$(filter-out cli/%,$(SOURCES)))
DEMO = fixtures/recordings/demo

.PHONY: all demo picture clean help FORCE

all: $(PROGRAM) ## Build ./etmdecode and the library; installs nothing (V=1 shows the commands)

demo: setup-build ## Install what is missing, build, and decode a recording
	@$(MAKE) $(PARALLEL) $(PROGRAM)
	./$(PROGRAM) $(DEMO)/perf.data --symfs $(DEMO)/sysroot >$(BUILD)/demo.txt
	@head -n 20 $(BUILD)/demo.txt
	@echo "... all $$(wc -l <$(BUILD)/demo.txt) branches are in $(BUILD)/demo.txt"

picture: $(PROGRAM) ## Draw docs/flamegraph.png again, from the demo recording
	./$(PROGRAM) export --format=flamegraph -o $(BUILD)/demo.html $(DEMO)/perf.data --symfs $(DEMO)/sysroot
	$(PYTHON) -m fixtures.browser $(BUILD)/demo.html docs/flamegraph.png 900 500

$(PROGRAM): $(CLI_OBJECTS) $(BUILD)/core.a
	$(call show,LINK)$(LINK) $(LDLIBS)

$(BUILD)/core.a: $(CORE_OBJECTS) $(BUILD)/settings
	@rm -f $@
	$(call show,AR)$(AR) qcs $@ $(CORE_OBJECTS)

$(BUILD)/%.o: %.c $(BUILD)/flags | $(BUILD)/libraries-found
	@mkdir -p $(@D)
	$(call show,CC)$(CC) $(ALL_CFLAGS) $(if $(WERROR),-Werror) -MMD -MP -c -o $@ $<
	@$(if $(WERROR),rm -f,touch) $@.lenient

# Warnings are errors only with WERROR=1, as in `make test`, since a newer compiler has new ones.
# That compiles again just those objects which were made without it.
$(if $(WERROR),$(basename $(call built,*.lenient))): FORCE

$(BUILD)/output/export/flame_page.o: $(addprefix output/export/flame_page.,html js)
$(BUILD)/output/python/feed.o: output/python/runner.py

# These change only when their text does, so that new flags or a deleted source cause a rebuild.
remember = @mkdir -p $(@D) && echo '$1' | cmp -s - $@ || echo '$1' >$@

$(BUILD)/flags: FORCE
	$(call remember,$(CC) $(ALL_CFLAGS))

$(BUILD)/settings: FORCE
	$(call remember,$(SOURCES) $(LDFLAGS) $(LDLIBS))

include $(patsubst %,tools/mk/%.mk,packages library test fuzz bench board lint install)

clean: ## Remove everything that was built
	rm -rf build $(PROGRAM)

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z][a-z -]*:.*## / { printf "  %-10s %s\n", $$1, $$2 }' \
		$(filter-out %.d,$(MAKEFILE_LIST))

.DELETE_ON_ERROR:
-include $(call built,*.d)
