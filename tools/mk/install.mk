# Installing and packaging. docs/install.md is the manual.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
DOCDIR ?= $(DATADIR)/doc/etmdecode
BASH_COMPLETION_DIR ?= $(DATADIR)/bash-completion/completions
ZSH_COMPLETION_DIR ?= $(DATADIR)/zsh/site-functions
INSTALL ?= install

# Where Python looks under the prefix, or else where it would for an installation of its own there.
PYTHONDIR ?= $(or $(shell $(PYTHON) -c 'import site, sys; prefix = sys.argv[1] + "/lib/"; \
	print(next((path for path in site.getsitepackages() if path.startswith(prefix)), \
	prefix + "python%d.%d/site-packages" % sys.version_info[:2]))' "$(PREFIX)" 2>/dev/null), \
	$(PREFIX)/lib/python3/dist-packages)

VERSION = $(shell sed -n 's/^\#define PROGRAM_VERSION "\(.*\)"/\1/p' base/version.h)
RELEASE = etmdecode-$(VERSION)
DISTDIR ?= build

.PHONY: install uninstall dist deb

# tools/doc_generator/ is linked with the program's own tables, so a cross build runs it in an emulator.
DESCRIBE = $(BUILD)/tools/doc_generator/doc_generator
DESCRIPTIONS = $(addprefix $(BUILD)/tools/doc_generator/etmdecode.,1 bash zsh)
TARGET_CPU = $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))
EMULATOR ?= $(shell $(DESCRIBE) 1 >/dev/null 2>&1 || echo qemu-$(TARGET_CPU))

all: $(DESCRIPTIONS)

$(DESCRIBE): $(patsubst %.c,$(BUILD)/%.o,$(wildcard tools/doc_generator/*.c)) \
		$(filter-out %/cli/main.o,$(CLI_OBJECTS)) $(BUILD)/core.a
	$(call show,LINK)$(LINK) $(LDLIBS)

$(DESCRIPTIONS): $(BUILD)/tools/doc_generator/etmdecode.%: tools/doc_generator/etmdecode.%.in $(DESCRIBE)
	$(call show,GEN)$(EMULATOR) $(DESCRIBE) $* >$@.part
	@sed -e 's/@VERSION@/$(VERSION)/' -e '/^@TABLES@$$/{r $@.part' -e 'd;}' $< >$@

all: $(BUILD)/libetmdecode.3

# The header is the reference, so the man page shows it whole.
$(BUILD)/libetmdecode.3: api/libetmdecode.3.in api/etmdecode.h
	@mkdir -p $(@D)
	$(call show,GEN){ sed 's/@VERSION@/$(VERSION)/' $<; expand api/etmdecode.h | \
		sed -e 's/\\/\\e/g' -e 's/-/\\-/g' -e 's/^/\\\&/'; echo .EE; } >$@

# It names the folders, which any run of make may change.
$(BUILD)/etmdecode.pc: api/etmdecode.pc.in FORCE
	@sed -e 's|@VERSION@|$(VERSION)|' -e 's|@LIBDIR@|$(LIBDIR)|' -e 's|@INCLUDEDIR@|$(INCLUDEDIR)|' \
		$< >$@.part && mv -f $@.part $@

PAGES = $(wildcard README.md docs/*.* examples/*.c examples/*.py api/etmdecode.h)
PYTHON_MODULES = $(wildcard python/etmdecode/*.py python/etmdecode/py.typed)

# Calls $1 with the mode, source and destination of each file.
define each_installed
$(call $1,755,$(PROGRAM),$(BINDIR)/etmdecode)
$(call $1,644,$(BUILD)/tools/doc_generator/etmdecode.1,$(MANDIR)/man1/etmdecode.1)
$(call $1,644,$(BUILD)/tools/doc_generator/etmdecode.bash,$(BASH_COMPLETION_DIR)/etmdecode)
$(call $1,644,$(BUILD)/tools/doc_generator/etmdecode.zsh,$(ZSH_COMPLETION_DIR)/_etmdecode)
$(call $1,644,$(SHARED_LIBRARY),$(LIBDIR)/$(SONAME))
$(call $1,644,$(STATIC_LIBRARY),$(LIBDIR)/libetmdecode.a)
$(call $1,644,$(BUILD)/etmdecode.pc,$(LIBDIR)/pkgconfig/etmdecode.pc)
$(call $1,644,api/etmdecode.h,$(INCLUDEDIR)/etmdecode.h)
$(call $1,644,$(BUILD)/libetmdecode.3,$(MANDIR)/man3/libetmdecode.3)
$(foreach file,$(PYTHON_MODULES),$(call $1,644,$(file),$(PYTHONDIR)/$(file:python/%=%))$(newline))
$(foreach page,$(PAGES),$(call $1,644,$(page),$(DOCDIR)/$(page))$(newline))
endef

define newline


endef

put = $(INSTALL) -D -m $1 $2 "$(DESTDIR)$3"
remove = rm -f "$(DESTDIR)$3"

LINKS = "$(DESTDIR)$(LIBDIR)/libetmdecode.so" "$(DESTDIR)$(PYTHONDIR)/etmdecode/$(SONAME)"

install: all $(BUILD)/etmdecode.pc ## Install the program, the libraries and the manual (PREFIX=/usr/local, DESTDIR=)
	$(call each_installed,put)
	for link in $(LINKS); do ln -sfr "$(DESTDIR)$(LIBDIR)/$(SONAME)" "$$link" || exit; done
	$(if $(DESTDIR),,$(if $(filter /usr /usr/local,$(PREFIX)),ldconfig || true))

uninstall: ## Remove what install put there (the same PREFIX and DESTDIR)
	$(call each_installed,remove)
	rm -rf $(LINKS) "$(DESTDIR)$(PYTHONDIR)/etmdecode/__pycache__"
	@rmdir $(foreach folder,/docs /examples /api /,"$(DESTDIR)$(DOCDIR)$(folder)") \
		"$(DESTDIR)$(PYTHONDIR)/etmdecode" 2>/dev/null || true

# An unpacked tarball has no git to tell its files from strays.
CLONE = $(and $(wildcard .git),$(shell git rev-parse HEAD 2>/dev/null))
LIST_FILES = $(if $(CLONE),git ls-files -z,find . \( -path ./build -o -path ./etmdecode \
	-o -name __pycache__ \) -prune -o ! -type d -printf '%P\0' | LC_ALL=C sort -z)
DIST_TIME = $(or $(SOURCE_DATE_EPOCH),$(shell \
	$(if $(CLONE),git log -1 --format=%ct,stat -c %Y Makefile)))

dist: ## Make the source tarball, build/etmdecode-VERSION.tar.gz
	@mkdir -p "$(DISTDIR)"
	@$(LIST_FILES) | tar --create --null --files-from - --transform 's,^,$(RELEASE)/,S' \
		--owner 0 --group 0 --numeric-owner --mode u+w,go=u-w --mtime @$(DIST_TIME) \
		--use-compress-program 'gzip -9n' --file "$(DISTDIR)/$(RELEASE).tar.gz" \
		|| { rm -f "$(DISTDIR)/$(RELEASE).tar.gz"; false; }
	@echo "$(DISTDIR)/$(RELEASE).tar.gz"

# From the tarball, so that the packaging tools write nothing into the checkout.
deb: setup-deb dist ## Make the Debian source and binary packages, in build/deb
	@rm -rf "$(DISTDIR)/deb" && mkdir "$(DISTDIR)/deb"
	@tar -xf "$(DISTDIR)/$(RELEASE).tar.gz" -C "$(DISTDIR)/deb"
	cd "$(DISTDIR)/deb/$(RELEASE)" && MAKEFLAGS= dpkg-buildpackage --no-sign $(DEB_FLAGS)
	@rm -rf "$(DISTDIR)/deb/$(RELEASE)"
	@ls "$(DISTDIR)"/deb/*.deb
