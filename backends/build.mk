# The backends, as an archive for the engine, the command and the tests, and the bridge that they open.
include backends/native/build.mk

BRIDGE_SOURCE := backends/library/bridge.cpp
BACKENDS_OBJECTS := $(NATIVE_OBJECTS) \
  $(call objects_of,$(filter-out $(BRIDGE_SOURCE) $(NATIVE_TABLE) backends/gpu/module/%,$(call sources_in,backends)))
BACKENDS_ARCHIVE := $(BUILD)/obj/backends.a
BACKENDS_LIBS := -lxsmmgen

$(BACKENDS_ARCHIVE): $(BACKENDS_OBJECTS)
	@rm -f $@ && $(AR) rcs $@ $^

PRIVATE := $(BUILD)/lib/shunt/private
# For objects that may need only libc: the C driver adds no libstdc++, and -z defs proves that none is needed.
LINK_LIBC_ONLY = $(CC) -shared -Wl,-z,defs -Wl,-z,nodelete -Wl,--gc-sections $(LDFLAGS)

$(call objects_of,$(BRIDGE_SOURCE)): COMPILE_FLAGS += -fno-exceptions
$(PRIVATE)/bridge.so: $(call objects_of,$(BRIDGE_SOURCE))
	@mkdir -p $(@D)
	@$(LINK_LIBC_ONLY) $^ -o $@

PRODUCTS += $(PRIVATE)/bridge.so

include backends/gpu/module/build.mk
