# What `shunt report` embeds and links.
$(call objects_of,tools/report/page/page.cpp): $(wildcard $(addprefix tools/report/page/*.,html css js))

# A cross build has no elfutils for its target. It links to stand-ins that have the right names, and the
# target's own libraries take their place at run time.
ifneq ($(IS_CROSS),)
ELFUTILS_STAND_INS := $(BUILD)/obj/generated/elfutils
functions_of_libdw := dwarf|dwelf
functions_of_libelf := elf|gelf

$(ELFUTILS_STAND_INS)/%.so: $(TOOLS_ARCHIVE)
	@mkdir -p $(@D)
	@$(TARGET)-nm --undefined-only $^ | sed -nE 's/^ *U (($(functions_of_$*))_.*)/void \1(void) {}/p' | sort -u | \
	  $(CC) -shared -nostdlib -Wl,-soname,$(@F).1 -x c - -o $@

$(COMMAND): $(ELFUTILS_STAND_INS)/libdw.so $(ELFUTILS_STAND_INS)/libelf.so
$(COMMAND): private override LDFLAGS += -L$(ELFUTILS_STAND_INS)
endif
