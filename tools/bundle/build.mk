# The relocatable tarball: what `make install` installs, gpu-check, and the libraries that they need.
BUNDLE := $(BUILD)/shunt-$(VERSION).tar.gz
BUNDLED := $(PRODUCTS) $(if $(HAS_CUDA),$(GPU_CHECK))
BUNDLE_BLAS ?= /usr/lib/$(TRIPLET)/openblas-pthread/libopenblas.so.0
.PHONY: bundle run-bundle

bundle:
	@$(INSTALL_PACKAGES) build backends bundle
	@$(MAKE) run-bundle

run-bundle: all $(BUNDLE)
	@echo "$(BUNDLE)"

# hwloc is opened by name at run time, so no binary lists it.
$(BUNDLE): tools/bundle/bundle.sh $(BUNDLED) LICENSE
	@tools/bundle/bundle.sh $@ "$(BUNDLE_BLAS)" "$$($(CC) -print-file-name=libhwloc.so.15)" \
	  $(BUILD) $(BUNDLED:$(BUILD)/%=%)
