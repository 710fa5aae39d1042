# The Debian packages that the project needs, by purpose. debian/control repeats the libraries.

# Each with a header that shows it to be there.
LIBRARIES = \
	libc6-dev:stdio.h \
	libcapstone-dev:capstone/capstone.h \
	libdw-dev:elfutils/libdw.h \
	libelf-dev:libelf.h \
	libiberty-dev:libiberty/demangle.h \
	libjson-c-dev:json-c/json.h \
	libopencsd-dev:opencsd/c_api/opencsd_c_api.h \
	libzstd-dev:zstd.h

LIBRARY_PACKAGES = $(foreach pair,$(LIBRARIES),$(firstword $(subst :, ,$(pair))))

PACKAGES_build = gcc binutils $(LIBRARY_PACKAGES)

PACKAGES_deb = $(PACKAGES_build) build-essential debhelper dh-python python3

# For arm64, to build and run the tests.
PACKAGES_sysroot = $(LIBRARY_PACKAGES) libcmocka-dev libdebuginfod1

# To make recordings with fixtures/, and to read them with perf.
PACKAGES_record = \
	binutils-aarch64-linux-gnu \
	g++-aarch64-linux-gnu \
	gcc-aarch64-linux-gnu \
	libc6-dev-arm64-cross \
	libstdc++6-arm64-cross \
	linux-perf \
	python3 \
	qemu-user

# The tools that read what export writes, and that its manual uses.
PACKAGES_profile = autofdo bolt-19 clang-19 lcov lld-14 llvm-19 parallel

# To check what is installed.
PACKAGES_install = $(PACKAGES_deb) clang groff-base lintian pkgconf python3-pandas python3-venv zsh

# Keep this short: a test that needs more is marked @support.extended.
PACKAGES_test = $(PACKAGES_build) $(PACKAGES_record) \
	binutils-arm-linux-gnueabihf \
	libcmocka-dev \
	libdebuginfod1

PACKAGES_test-all = $(PACKAGES_test) $(PACKAGES_install) $(PACKAGES_profile) $(PACKAGES_fuzz) \
	chromium \
	dwz \
	git \
	libopencsd-bin \
	protobuf-compiler \
	zstd

PACKAGES_bench = $(PACKAGES_board) git python3-numpy

PACKAGES_board = $(PACKAGES_build) $(PACKAGES_record) \
	cpio \
	debian-archive-keyring \
	device-tree-compiler \
	e2fsprogs \
	xz-utils

PACKAGES_fuzz = $(PACKAGES_build) $(PACKAGES_record) clang libclang-rt-14-dev

PACKAGES_lint = $(PACKAGES_build) \
	clang-format \
	clang-tidy \
	flake8 \
	libcmocka-dev \
	mypy \
	node-typescript \
	python3-numpy \
	shellcheck

.PHONY: setup

setup: ## Install the packages for building, testing, linting and benchmarks
	@tools/packages install $(sort $(PACKAGES_test-all) $(PACKAGES_lint) $(PACKAGES_bench))

setup-%:
	@tools/packages install $(sort $(PACKAGES_$*))

$(BUILD)/libraries-found: tools/mk/packages.mk
	@CC='$(CC)' CPPFLAGS='$(CPPFLAGS)' tools/packages headers $(LIBRARIES)
	@mkdir -p $(@D)
	@touch $@
