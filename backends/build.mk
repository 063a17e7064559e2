# The backends, as an archive for the engine, the command and the tests, and the bridge that they open.
include backends/native/build.mk backends/sparse/build.mk

BRIDGE_SOURCE := backends/library/module/bridge.cpp
BACKENDS_SOURCES := $(filter-out $(BRIDGE_SOURCE) $(NATIVE_TABLE) backends/gpu/module/% backends/tasks/module/%,$(call sources_in,backends))
ifeq ($(ARCH),x86_64)
BACKENDS_LIBS := -lxsmmgen
else
BACKENDS_SOURCES := $(filter-out backends/xsmm/%,$(BACKENDS_SOURCES))
endif
BACKENDS_OBJECTS := $(NATIVE_OBJECTS) $(call objects_of,$(BACKENDS_SOURCES))
BACKENDS_ARCHIVE := $(BUILD)/obj/backends.a

# hwloc is only opened at run time, so the build machine's headers serve. Debian keeps one of them apart.
ifneq ($(IS_CROSS),)
$(call objects_of,backends/machine/topology.cpp): COMPILE_FLAGS += \
  -idirafter /usr/include/$(shell $(CXX_FOR_BUILD) -print-multiarch)
endif

$(BACKENDS_ARCHIVE): $(BACKENDS_OBJECTS)
	@rm -f $@ && $(AR) rcs $@ $^

PRIVATE := $(BUILD)/lib/shunt/private
# For objects that may need only libc: the C driver adds no libstdc++, and -z defs proves that none is needed.
LINK_LIBC_ONLY = $(CC) -shared -Wl,-z,defs -Wl,-z,nodelete -Wl,--gc-sections $(LDFLAGS)

$(call objects_of,$(BRIDGE_SOURCE)): COMPILE_FLAGS += -fno-exceptions -O2 -fno-sanitize=all
# What the bridge needs is in every private library's scope. Intel's MKL calls libm and does not name it.
$(PRIVATE)/bridge.so: $(call objects_of,$(BRIDGE_SOURCE))
	@mkdir -p $(@D)
	@$(filter-out -fsanitize=%,$(LINK_LIBC_ONLY)) $^ -Wl,--no-as-needed -lm -o $@

PRODUCTS += $(PRIVATE)/bridge.so

include backends/gpu/module/build.mk backends/tasks/module/build.mk
