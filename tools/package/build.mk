# The files by which other tools find Shunt, `make install`, and the Debian package.
.PHONY: install uninstall deb run-deb

# $(call from_template,PATH_IN_TREE,FILE_IN_TOOLS_PACKAGE_TREE)
define template_rule
PRODUCTS += $(BUILD)/$(1)
$(BUILD)/$(1): tools/package/tree/$(2)
	@mkdir -p $$(@D) && sed 's/@VERSION@/$(VERSION)/g; s/@ARCH@/$(ARCH)/g' $$< >$$@
endef
from_template = $(eval $(call template_rule,$(1),$(2)))

$(foreach file,shunt.pc shunt-blas.pc shunt-lapack.pc,$(call from_template,lib/pkgconfig/$(file),$(file)))
$(foreach file,ShuntConfig.cmake ShuntConfigVersion.cmake,$(call from_template,lib/cmake/Shunt/$(file),$(file)))
$(call from_template,share/man/man1/shunt.1,shunt.1)
$(call from_template,share/bash-completion/completions/shunt,completion.sh)
$(call from_template,share/zsh/site-functions/_shunt,completion.zsh)
$(call from_template,share/shunt/modulefiles/shunt,module.tcl)

COMPILER_PAGES := $(patsubst %,$(BUILD)/share/man/man1/%.1,$(notdir $(COMPILER_NAMES)))
PRODUCTS += $(COMPILER_PAGES)
$(COMPILER_PAGES): | $(BUILD)/share/man/man1/shunt.1
	@ln -sf shunt.1 $@

TREE = $(PRODUCTS:$(BUILD)/%=%)

# The paths travel in the environment, where no character of theirs means anything.
install uninstall: export PREFIX := $(PREFIX)
install uninstall: export DESTDIR := $(DESTDIR)

install: all
	@tools/package/install.sh install $(BUILD) $(TREE)

uninstall:
	@tools/package/install.sh uninstall $(BUILD) $(TREE)

deb:
	@$(INSTALL_PACKAGES) build deb
	@$(MAKE) run-deb

run-deb: all
	@test -z "$(IS_CROSS)" || { echo "a package has to be built on a machine of its own architecture" >&2; exit 2; }
	@tools/package/deb.sh $(VERSION) $(BUILD) $(TREE)
