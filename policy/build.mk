# The policy, as an archive for the engine, the command and the tests. CORE is all that a user of it links.
POLICY_ARCHIVE := $(BUILD)/obj/policy.a
CORE_ARCHIVES := $(POLICY_ARCHIVE) $(BACKENDS_ARCHIVE)
CORE = $(CORE_ARCHIVES) $(BACKENDS_LIBS)

$(POLICY_ARCHIVE): $(call objects_of,$(call sources_in,policy))
	@rm -f $@ && $(AR) rcs $@ $^

# The engine may not need the system's libfmt.
$(call objects_of,policy/record/figures.cpp): COMPILE_FLAGS += -DFMT_HEADER_ONLY

$(call objects_of,policy/model/model.cpp): policy/model/default.model
