# Format and lint. A file that passes leaves a stamp, and is checked again only when it changes.

LINT = build/lint
SOURCE_FOLDERS = $(wildcard $(FOLDERS) examples python tests fixtures tools .ci)

# The programs that fixtures/ records are data: some fault on purpose, and line numbers matter.
CHOSEN_FILES = $(filter-out fixtures/programs/% fixtures/recordings/% fixtures/board/recordings/%,\
	$(patsubst ./%,%,$(sort \
	$(shell find $(or $(FILES),$(SOURCE_FOLDERS)) -type f))))
scripts_for = $(shell grep -lIE '^\#!.*\b($1)$$' /dev/null $(CHOSEN_FILES))

C_FILES = $(filter %.c %.h,$(CHOSEN_FILES))
TIDY_FILES = $(filter %.c,$(C_FILES))
PYTHON_FILES = $(sort $(filter %.py,$(CHOSEN_FILES)) $(call scripts_for,python3))
TYPED_FILES = $(filter-out $(wildcard tests/*.py),$(PYTHON_FILES))
JS_FILES = $(filter %.js,$(CHOSEN_FILES))
SHELL_FILES = $(call scripts_for,sh|bash)

.PHONY: format lint lint-layers lint-c lint-python lint-js lint-shell

format: ## Format the C sources (FILES="..." for some files or folders)
	$(if $(C_FILES),clang-format -i $(C_FILES))

lint: ## Check the layers, and run the formatter and linters (FILES="..." for some)
	@tools/packages require $(PACKAGES_lint)
	@$(MAKE) --keep-going $(if $(FILES),,$(PARALLEL) --output-sync) \
		lint-layers lint-c lint-python lint-js lint-shell

# FOLDERS is in the order of the layers. A circle has no one file, so FILES does not narrow this.
lint-layers:
	@$(if $(C_FILES),$(PYTHON) tools/check_layers $(FOLDERS),:)

ifneq ($(filter lint-c,$(MAKECMDGOALS)),)
lint-c: $(C_FILES:%=$(LINT)/%.format) $(TIDY_FILES:%=$(LINT)/%.tidy)
	@:
-include $(TIDY_FILES:%=$(LINT)/%.d)
endif

$(LINT)/%.format: % .clang-format
	@mkdir -p $(@D)
	@clang-format --dry-run --Werror $<
	@touch $@

# The examples include the header by its installed name.
$(LINT)/examples/%.tidy: CPPFLAGS += -Iapi

$(LINT)/%.tidy: % .clang-tidy
	@mkdir -p $(@D)
	@echo "clang-tidy $<"
	@$(CC) $(LANGUAGE) $(CPPFLAGS) -MM -MP -MT $@ -MF $(LINT)/$<.d $<
	@clang-tidy --quiet $< -- $(LANGUAGE) $(WARNINGS) -Werror $(CPPFLAGS) -fno-caret-diagnostics
	@touch $@

# mypy keeps its own cache, and the others take a second.
lint-python:
	$(if $(PYTHON_FILES),@$(PYTHON) -m flake8 $(PYTHON_FILES))
	$(if $(TYPED_FILES),@$(PYTHON) -m mypy --no-error-summary --scripts-are-modules $(TYPED_FILES))
	@:

lint-js:
	@$(if $(JS_FILES),tsc --allowJs --checkJs --noEmit --strict --target es2020 $(JS_FILES),:)

lint-shell:
	@$(if $(SHELL_FILES),shellcheck $(SHELL_FILES),:)
