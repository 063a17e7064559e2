# The compilers' one-word names, and the library that they give to the linker.
COMPILER_NAMES := $(addprefix $(COMMAND)-,cc c++ fc)
$(COMPILER_NAMES): | $(COMMAND)
	@ln -sf shunt $@

# libshunt.so under its own SONAME, but without the BLAS: the linker takes those routines from wherever it
# would have without Shunt. It is never loaded.
LINK_STUB := $(PRIVATE)/link-stub.so
$(LINK_STUB): $(PRELOAD_OBJECTS) | tools/compile/link_stub.map
	@$(call link_front,libshunt.so.1) -s -Wl,--version-script=$|

COMPILER_FILES := $(COMPILER_NAMES) $(LINK_STUB)
PRODUCTS += $(COMPILER_FILES)
