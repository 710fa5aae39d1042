# libetmdecode, shared and static. docs/library.md is the manual.

SONAME = libetmdecode.so.1
SHARED_LIBRARY = $(BUILD)/$(SONAME)
STATIC_LIBRARY = $(BUILD)/libetmdecode.a
LIBRARY_PARTS = $(filter $(BUILD)/api/%,$(CORE_OBJECTS)) $(BUILD)/core.a
OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)

all: $(SHARED_LIBRARY) $(STATIC_LIBRARY)

# A sanitizer's runtime belongs to the program.
$(SHARED_LIBRARY): $(LIBRARY_PARTS) api/etmdecode.map
	$(call show,LINK)$(CC) $(ALL_CFLAGS) $(filter-out -static-lib%,$(LDFLAGS)) -shared -o $@ \
		-Wl,-soname,$(SONAME),--version-script,api/etmdecode.map $(LIBRARY_PARTS) $(LDLIBS)
	@ln -sf $(SONAME) $(BUILD)/libetmdecode.so

# One object, with the demangler in it, so that every name but the interface's can be made local.
$(STATIC_LIBRARY): $(LIBRARY_PARTS)
	@$(CC) -r -nostdlib -o $(@:.a=.o) $^ -L$(dir $(shell $(CC) -print-file-name=libiberty.a)) -liberty
	@$(OBJCOPY) --wildcard --keep-global-symbol='etm_*' $(@:.a=.o)
	@rm -f $@
	$(call show,AR)$(AR) qcs $@ $(@:.a=.o)

EXAMPLES = $(patsubst %.c,$(BUILD)/%,$(wildcard examples/*.c))

# As a user would build them, for the tests and the benchmarks.
$(BUILD)/examples/%: examples/%.c $(SHARED_LIBRARY)
	@mkdir -p $(@D)
	$(call show,CC)$(CC) -Iapi $(WARNINGS) $(if $(WERROR),-Werror) $(CFLAGS) $(LDFLAGS) -o $@ $^ \
		-Wl,-rpath,'$$ORIGIN/..'
