# The backends, as an archive for the engine, the command and the tests, and the bridge that they open.
BRIDGE_SOURCE := backends/library/bridge.cpp
BACKENDS_OBJECTS := $(call objects_of,$(filter-out $(BRIDGE_SOURCE),$(call sources_in,backends)))
BACKENDS_ARCHIVE := $(BUILD)/obj/backends.a
BACKENDS_LIBS := -lxsmmgen

$(BACKENDS_ARCHIVE): $(BACKENDS_OBJECTS)
	@rm -f $@ && $(AR) rcs $@ $^
