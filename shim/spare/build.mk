# The host of last resort: the non-standard routines of Netlib's and OpenBLAS's libblas.so.3, for a machine
# that lacks one of the two. The standard routines and xerbla_ stay undefined, for the drop-in to supply.
SPARE := $(BUILD)/lib/shunt/private/spare.so
SPARE_OBJECTS := $(call objects_of,$(call sources_in,shim/spare))
PRODUCTS += $(SPARE)

# Without libstdc++. A program's xerbla_ can still throw through these frames, which have unwind tables.
$(SPARE_OBJECTS): COMPILE_FLAGS += -fno-exceptions -fasynchronous-unwind-tables

$(SPARE): $(SPARE_OBJECTS) shim/spare/exports.map
	@mkdir -p $(@D)
	@echo "  LD  $@"
	@$(CC) -shared $(LDFLAGS) -Wl,--gc-sections,--version-script=shim/spare/exports.map $(SPARE_OBJECTS) -o $@
