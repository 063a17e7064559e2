# gpu-check, which goes into the bundle but is not installed. It shares the benchmark's problems.
GPU_CHECK := $(BUILD)/bin/gpu-check
CUDA_SOURCES += tools/gpu_check/rivals.cpp
.PHONY: gpu-check

ifneq ($(HAS_CUDA),)
$(call objects_of,tools/gpu_check/rivals.cpp): COMPILE_FLAGS += $(CUDA_FLAGS)
$(GPU_CHECK): $(CORE_ARCHIVES) $(call objects_of,$(call sources_in,tools/gpu_check) \
  $(filter-out %/main.cpp,$(WORKER_SOURCES)) backends/gpu/module/library.cpp backends/gpu/module/blas.cpp) $(TOOLS_ARCHIVE)
	@mkdir -p $(@D)
	@$(CXX) $(LDFLAGS) -Wl,--gc-sections $(filter %.o $(TOOLS_ARCHIVE),$^) $(CORE) $(FMT_LIBS) -o $@

gpu-check: all $(GPU_CHECK)
	@$(GPU_CHECK) $(ARGS)
else
gpu-check:
	@echo "gpu-check cannot be built: $(NO_CUDA)" >&2; exit 1
endif
