# Builds Shunt under $(BUILD). Each top folder describes its own part in a build.mk.
VERSION := 0.1.0
BUILD ?= build
PREFIX ?= /usr/local
CXXFLAGS ?= -O2 -g1

MAKEFLAGS += --no-builtin-rules --no-print-directory $(if $(filter 0,$(MAKELEVEL)),-j$(shell nproc))
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all install clean demo run-demo test lint run-lint
all:

TRIPLET := $(shell $(CXX) -print-multiarch 2>/dev/null)
TARGET := $(shell $(CXX) -dumpmachine 2>/dev/null)
# x86_64 or aarch64. IS_CROSS is empty unless this machine is of the other kind.
ARCH := $(firstword $(subst -, ,$(TARGET)))
IS_CROSS := $(filter-out $(shell uname -m),$(ARCH))
ifneq ($(IS_CROSS),)
CXX_FOR_BUILD ?= g++
$(if $(filter default,$(origin CC)),$(eval CC := $(TARGET)-gcc))
$(if $(filter default,$(origin AR)),$(eval AR := $(TARGET)-ar))
endif

# WERROR=1 turns warnings into errors, as CI does.
COMPILE_FLAGS = -std=c++20 -I. -Wall -Wextra $(if $(WERROR),-Werror) -fPIC -fvisibility=hidden \
  -fvisibility-inlines-hidden -fopenmp-simd -ffunction-sections -fdata-sections -DFMT_HEADER_ONLY \
  -DSHUNT_VERSION='"$(VERSION)"' -DSHUNT_SYSTEM_LIBDIR='"/usr/lib/$(TRIPLET)"' $(CPPFLAGS) $(CXXFLAGS)

objects_of = $(patsubst %,$(BUILD)/obj/%.o,$(basename $(1)))
sources_in = $(sort $(shell find $(1) -name '*.cpp'))

STANDARD_HEADERS := $(BUILD)/obj/tools/setup/precompiled.hpp
PLAIN_FLAGS := $(COMPILE_FLAGS)
$(STANDARD_HEADERS).gch: tools/setup/precompiled.hpp
	@mkdir -p $(@D)
	@echo "  CXX $<"
	@cp $< $(STANDARD_HEADERS) && $(CXX) $(PLAIN_FLAGS) -x c++-header $(STANDARD_HEADERS) -o $@

# An object with flags of its own cannot use the precompiled headers.
$(BUILD)/obj/%.o: %.cpp | $(STANDARD_HEADERS).gch
	@mkdir -p $(@D)
	@echo "  CXX $<"
	@$(CXX) $(COMPILE_FLAGS) $(if $(filter-out $(PLAIN_FLAGS),$(COMPILE_FLAGS)),,-include $(STANDARD_HEADERS)) \
	  -MMD -MP -c $< -o $@

$(BUILD)/obj/%.o: %.S
	@mkdir -p $(@D)
	@$(CXX) $(COMPILE_FLAGS) -MMD -MP -c $< -o $@

# Each part adds what it ships to PRODUCTS, as paths under $(BUILD).
PRODUCTS :=
include $(wildcard backends/build.mk policy/build.mk shim/build.mk tools/build.mk \
  tools/gpu_check/build.mk tools/bundle/build.mk tests/build.mk)
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)

all: $(PRODUCTS)

install: all
	@mkdir -p "$(DESTDIR)$(PREFIX)"
	tar -C $(BUILD) -cf - $(PRODUCTS:$(BUILD)/%=%) | tar -C "$(DESTDIR)$(PREFIX)" -xf - --no-same-owner

clean:
	rm -rf $(BUILD)

# These install missing packages, and then start a new make, which sees them.
INSTALL_PACKAGES := tools/setup/install-packages.sh

demo:
	@$(INSTALL_PACKAGES) build backends demo
	@$(MAKE) run-demo

test:
	@$(INSTALL_PACKAGES) build backends demo test bundle
	@$(MAKE) run-tests

lint:
	@$(INSTALL_PACKAGES) build test lint
	@$(MAKE) run-lint

run-demo: all
	@tools/demo/demo.sh $(BUILD)/bin/shunt

LINTED ?= shim policy backends tools tests
linted = $(sort $(shell find $(LINTED) $(foreach pattern,$(1),-name '$(pattern)' -o) -false))

TIDY_FLAGS = $(COMPILE_FLAGS) $(TEST_DEFINES) $(LINT_FLAGS) -fno-caret-diagnostics

# $(call tidy,HEADER,SOURCES), with the header precompiled. Two at a time, since one clang-tidy can take a
# gigabyte. Version 22 passes over system headers, and so takes a third of the time of Debian's default one.
tidy = $(if $(2),clang++-22 $(TIDY_FLAGS) -fpch-instantiate-templates -x c++-header $(1) -o $(BUILD)/lint.pch && \
  printf '%s\n' $(2) | xargs -P 2 -I FILE clang-tidy-22 --quiet FILE -- $(TIDY_FLAGS) -include-pch $(BUILD)/lint.pch)

run-lint:
	@mkdir -p $(BUILD)
	@echo $(call linted,*.cpp *.hpp *.h) | xargs -r clang-format-14 --dry-run --Werror
	@shellcheck .ci/run $(call linted,*.sh)
	@$(call tidy,tools/setup/precompiled.hpp,$(filter-out $(GTEST_SOURCES) $(PLUGIN_SOURCES),$(call linted,*.cpp)))
	@$(call tidy,tools/plugin/precompiled.hpp,$(filter $(PLUGIN_SOURCES),$(call linted,*.cpp)))
	@$(call tidy,tests/support/precompiled.hpp,$(filter $(GTEST_SOURCES),$(call linted,*.cpp)))
	@echo "lint: clean"
