# Builds Shunt under $(BUILD). Each top folder describes its own part in a build.mk.
VERSION := 0.1.0
BUILD ?= build
PREFIX ?= /usr/local
CXXFLAGS ?= -O2 -g1

MAKEFLAGS += --no-builtin-rules --no-print-directory -j$(shell nproc)
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all install clean
all:

TRIPLET := $(shell $(CXX) -print-multiarch)
# WERROR=1 turns warnings into errors, as CI does.
COMPILE_FLAGS = -std=c++20 -I. -Wall -Wextra $(if $(WERROR),-Werror) -fPIC -fvisibility=hidden \
  -fvisibility-inlines-hidden -ffunction-sections -fdata-sections -DFMT_HEADER_ONLY \
  -DSHUNT_VERSION='"$(VERSION)"' -DSHUNT_SYSTEM_LIBDIR='"/usr/lib/$(TRIPLET)"' $(CPPFLAGS) $(CXXFLAGS)

objects_of = $(patsubst %,$(BUILD)/obj/%.o,$(basename $(1)))
sources_in = $(sort $(shell find $(1) -name '*.cpp'))

$(BUILD)/obj/%.o: %.cpp
	@mkdir -p $(@D)
	@echo "  CXX $<"
	@$(CXX) $(COMPILE_FLAGS) -MMD -MP -c $< -o $@

$(BUILD)/obj/%.o: %.S
	@mkdir -p $(@D)
	@$(CXX) $(COMPILE_FLAGS) -MMD -MP -c $< -o $@

# Each part adds what it ships to PRODUCTS, as paths under $(BUILD).
PRODUCTS :=
include $(wildcard backends/build.mk policy/build.mk shim/build.mk tools/build.mk tests/build.mk)
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)

all: $(PRODUCTS)

install: all
	@mkdir -p "$(DESTDIR)$(PREFIX)"
	tar -C $(BUILD) -cf - $(PRODUCTS:$(BUILD)/%=%) | tar -C "$(DESTDIR)$(PREFIX)" -xf - --no-same-owner

clean:
	rm -rf $(BUILD)
