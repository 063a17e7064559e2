# Builds Shunt under $(BUILD). Each top folder describes its own part in a build.mk.
VERSION := 0.1.0
BUILD ?= build
PREFIX ?= /usr/local
CXXFLAGS ?= -O2 -g1

MAKEFLAGS += --no-builtin-rules --no-print-directory $(if $(filter 0,$(MAKELEVEL)),-j$(shell nproc))
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all clean packages demo run-demo test lint run-lint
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
  -fvisibility-inlines-hidden -fopenmp-simd -ffunction-sections -fdata-sections \
  -DSHUNT_VERSION='"$(VERSION)"' -DSHUNT_SYSTEM_LIBDIR='"/usr/lib/$(TRIPLET)"' $(CPPFLAGS) $(CXXFLAGS)

# Compiling fmt into every file would treble the time that the tools take. A cross build has only its headers.
ifeq ($(IS_CROSS),)
FMT_LIBS := -lfmt
else
COMPILE_FLAGS += -DFMT_HEADER_ONLY
endif

objects_of = $(patsubst %,$(BUILD)/obj/%.o,$(basename $(1)))
sources_in = $(sort $(shell find $(1) -name '*.cpp'))

STANDARD_HEADERS := $(BUILD)/obj/tools/setup/precompiled.hpp
TOOL_HEADERS := $(BUILD)/obj/tools/command/precompiled.hpp
PLAIN_FLAGS := $(COMPILE_FLAGS)
$(STANDARD_HEADERS).gch $(TOOL_HEADERS).gch: $(BUILD)/obj/%.gch: %
	@mkdir -p $(@D)
	@echo "  CXX $<"
	@cp $< $(basename $@) && $(CXX) $(PLAIN_FLAGS) -x c++-header $(basename $@) -o $@ || \
	  { echo "If a compiler or a header is missing, 'make packages' installs what the build needs." >&2; exit 1; }

# An object with flags of its own cannot use the precompiled headers.
headers_for = $(if $(filter tools/%,$(1)),$(TOOL_HEADERS),$(STANDARD_HEADERS))
$(BUILD)/obj/%.o: %.cpp | $(STANDARD_HEADERS).gch $(TOOL_HEADERS).gch
	@mkdir -p $(@D)
	@echo "  CXX $<"
	@$(CXX) $(COMPILE_FLAGS) $(if $(filter-out $(PLAIN_FLAGS),$(COMPILE_FLAGS)),,-include $(call headers_for,$<)) \
	  -MMD -MP -c $< -o $@

# UNITED=1 compiles some groups of sources as one file each. That is quicker from cold, and slower after an edit.
# $(call united,NAME,SOURCES) gives the objects to link. NAME.o needs the recipe $(call compile_united,FLAGS),
# so NAME has a hyphen, which no source has.
united = $(if $(UNITED),$(eval $(BUILD)/obj/$(1).o: $(2))$(eval sources_of_$(BUILD)/obj/$(1).o := $(2))$(call \
  objects_of,$(1)),$(call objects_of,$(2)))

# Sources that use one name for two things are compiled one by one. GCC takes an included source for a header,
# and would warn of its members that have types of an unnamed namespace.
define compile_united
@mkdir -p $(@D)
@echo "  CXX $(@:$(BUILD)/obj/%.o=%)"
@printf '#include "%s"\n' $(sources_of_$@) >$(@:.o=.cc)
+@$(CXX) $(1) -Wno-subobject-linkage -MMD -MP -c $(@:.o=.cc) -o $@ 2>$(@:.o=.log) && cat $(@:.o=.log) >&2 || { \
  echo "  compiling them one by one, because of $(@:.o=.log)" && \
  $(MAKE) $(call objects_of,$(sources_of_$@)) && $(CXX) -r $(call objects_of,$(sources_of_$@)) -o $@; }
endef

$(BUILD)/obj/%.o: %.S
	@mkdir -p $(@D)
	@$(CXX) $(COMPILE_FLAGS) -MMD -MP -c $< -o $@

# Each part adds what it ships to PRODUCTS, as paths under $(BUILD).
PRODUCTS :=
include $(wildcard backends/build.mk policy/build.mk shim/build.mk shim/sanitizers/build.mk tools/build.mk \
  tools/gpu_check/build.mk tools/package/build.mk tools/bundle/build.mk tests/build.mk)
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)

all: $(PRODUCTS)

clean:
	rm -rf $(BUILD)

INSTALL_PACKAGES := tools/setup/install-packages.sh
packages:
	@$(INSTALL_PACKAGES) build backends

# These install missing packages, and then start a new make, which sees them.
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

# $(call tidy,HEADER,SOURCES)
tidy = tools/setup/tidy.sh $(BUILD)/lint/$(word 2,$(subst /, ,$(1))) $(1) $(2) -- $(TIDY_FLAGS)

# Debian 12 has no ruff. Its version is fixed, since its rules change.
RUFF_VERSION := 0.17.8
RUFF := $(BUILD)/lint/ruff-$(RUFF_VERSION)/bin/ruff
$(RUFF):
	@/usr/bin/python3 -m pip install --quiet --root-user-action ignore --target $(@:/bin/ruff=) ruff==$(RUFF_VERSION)

# $(call forbid_includes,FOLDER,OTHER|OTHER)
forbid_includes = ! grep -rnE '^ *\# *include *["<](\.\./)*($(2))/' $(1) || \
  { echo "$(1)/ may not include that: see docs/architecture.md" >&2; exit 1; }

run-lint: tidy-sources tidy-tests
	@echo "lint: clean"

.PHONY: quick-lint tidy-sources tidy-plugin tidy-tests
quick-lint: $(if $(call linted,*.py),$(RUFF))
	@$(call forbid_includes,backends,policy|shim|tools|tests)
	@$(call forbid_includes,policy,shim|tools|tests)
	@$(call forbid_includes,shim,tools|tests)
	@$(call forbid_includes,tools,shim|tests)
	@echo $(call linted,*.py) | xargs -r $(RUFF) check --quiet --no-cache
	@echo $(filter-out tests/%,$(call linted,*.py)) | xargs -r /usr/bin/python3 -m mypy --strict --no-error-summary \
	  --no-site-packages --ignore-missing-imports --cache-dir $(BUILD)/lint/mypy
	@echo $(call linted,*.cpp *.hpp *.h) | xargs -r clang-format-14 --dry-run --Werror
	@shellcheck .ci/run $(call linted,*.sh)

# Two of these run at once, so that no core idles during a long group such as the plugin.
tidy-sources: quick-lint
	@$(call tidy,tools/setup/precompiled.hpp,$(filter-out $(GTEST_SOURCES) $(PLUGIN_SOURCES),$(call linted,*.cpp)))
tidy-plugin: quick-lint
	@$(call tidy,tools/plugin/precompiled.hpp,$(filter $(PLUGIN_SOURCES),$(call linted,*.cpp)))
tidy-tests: tidy-plugin
	@$(call tidy,tests/support/precompiled.hpp,$(filter $(GTEST_SOURCES),$(call linted,*.cpp)))
