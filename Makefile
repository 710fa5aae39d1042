# `make help` lists the targets. Build products go to build/, and the program to ./etmdecode.

BUILD ?= build/release
PROGRAM ?= etmdecode
CFLAGS ?= -O2 -g
LANGUAGE = -std=c11 -D_GNU_SOURCE -Isrc -pthread
WARNINGS = -Wall -Wextra -Wconversion -Werror
ALL_CFLAGS = $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS)
LDLIBS = -Wl,--as-needed -lopencsd_c_api -ldw -lelf -lcapstone -liberty -lzstd

# Debian's, which sees the modules that apt installs; the first on the PATH may not.
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)

MAKEFLAGS += --no-print-directory --no-builtin-rules

SOURCES = $(wildcard src/*/*.c src/*/*/*.c)
CLI_OBJECTS = $(patsubst %.c,$(BUILD)/%.o,$(filter src/cli/%,$(SOURCES)))
CORE_OBJECTS = $(patsubst %.c,$(BUILD)/%.o,$(filter-out src/cli/%,$(SOURCES)))

$(PROGRAM): $(CLI_OBJECTS) $(BUILD)/core.a
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(BUILD)/core.a: $(CORE_OBJECTS)
	@rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/tests/unit/%: $(BUILD)/tests/unit/%.o $(BUILD)/core.a
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS) -lcmocka

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

include mk/lint.mk

.SECONDARY:
-include $(wildcard $(BUILD)/*/*/*.d $(BUILD)/*/*/*/*.d)
