# The relocatable tarball: what `make install` installs, gpu-check, and the libraries that they need.
BUNDLE := $(BUILD)/shunt-$(VERSION).tar.gz
BUNDLED := $(PRODUCTS) $(if $(HAS_CUDA),$(GPU_CHECK))
BUNDLE_BLAS ?= /usr/lib/$(TRIPLET)/openblas-pthread/libopenblas.so.0
.PHONY: bundle run-bundle always

bundle:
	@$(INSTALL_PACKAGES) build backends bundle
	@$(MAKE) run-bundle

run-bundle: all $(BUNDLE)
	@echo "$(BUNDLE)"

# Asked for by name, it is always made anew, since the system's libraries may have changed.
$(BUNDLE): tools/bundle/bundle.sh $(wildcard tools/package/*.sh) $(BUNDLED) LICENSE $(if $(filter %bundle,$(MAKECMDGOALS)),always)
	@tools/bundle/bundle.sh $@ "$(BUNDLE_BLAS)" $(BUILD) $(BUNDLED:$(BUILD)/%=%)
