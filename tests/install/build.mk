# `make test-install`: the package, the bundle and a clone, each in a bare Debian root.
PARTS ?= package bundle clone
.PHONY: test-install

test-install:
	@$(INSTALL_PACKAGES) bare-root
	@$(if $(filter package,$(PARTS)),$(MAKE) deb)
	@$(if $(filter bundle,$(PARTS)),$(MAKE) bundle)
	@tests/install/bare_root/run.sh $(BUILD) $(VERSION) $(PARTS)
