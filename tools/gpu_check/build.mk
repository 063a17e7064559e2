# gpu-check, which goes into the bundle but is not installed. It shares the benchmark's problems.
GPU_CHECK := $(BUILD)/bin/gpu-check
CUDA_SOURCES += tools/gpu_check/rivals.cpp
.PHONY: gpu-check

ifneq ($(HAS_CUDA),)
$(call objects_of,tools/gpu_check/rivals.cpp): COMPILE_FLAGS += $(CUDA_FLAGS)
$(GPU_CHECK): $(CORE_ARCHIVES) $(call objects_of,$(call sources_in,tools/gpu_check) \
  $(filter-out %/main.cpp,$(WORKER_SOURCES)) tools/bench/shape.cpp tools/bench/scratch_report.cpp \
  tools/launch/environment.cpp tools/launch/preload.cpp tools/report/read.cpp tools/command/input.cpp \
  backends/gpu/module/library.cpp backends/gpu/module/blas.cpp)
	@mkdir -p $(@D)
	@$(CXX) $(LDFLAGS) -Wl,--gc-sections $(filter %.o,$^) $(CORE) $(FMT_LIBS) -o $@

gpu-check: all $(GPU_CHECK)
	@$(GPU_CHECK) $(ARGS)
else
gpu-check:
	@echo "gpu-check cannot be built: $(NO_CUDA)" >&2; exit 1
endif
