BUILD ?= build/release
PROGRAM ?= etmdecode
CFLAGS ?= -O2 -g
WARNINGS = -Wall -Wextra -Wconversion -Werror
ALL_CFLAGS = -std=c11 -D_GNU_SOURCE -Isrc -pthread $(WARNINGS) $(CPPFLAGS) $(CFLAGS)
LDLIBS = -Wl,--as-needed -lopencsd_c_api -ldw -lelf -lcapstone -liberty -lzstd

CLI_OBJECTS = $(patsubst %.c,$(BUILD)/%.o,$(wildcard src/cli/*.c))
CORE_OBJECTS = $(patsubst %.c,$(BUILD)/%.o,$(filter-out src/cli/%,$(wildcard src/*/*.c)))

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

.SECONDARY:
-include $(wildcard $(BUILD)/*/*/*.d)
