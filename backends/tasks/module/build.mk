# The oneTBB module, where there is a libtbb to link. Without it, task graphs run on the scheduler's own queues.
HAS_TBB := $(filter /%,$(shell $(CXX) -print-file-name=libtbb.so 2>/dev/null))
TBB_MODULE := $(if $(HAS_TBB),$(PRIVATE)/tbb.so)
PRODUCTS += $(TBB_MODULE)

$(PRIVATE)/tbb.so: $(call objects_of,backends/tasks/module/arena.cpp)
	@mkdir -p $(@D)
	@$(CXX) -shared -Wl,-z,defs -Wl,--gc-sections $(filter-out -fsanitize=%,$(LDFLAGS)) $^ -ltbb -o $@
# A sanitizer's runtime cannot be loaded into a second namespace.
$(call objects_of,backends/tasks/module/arena.cpp): COMPILE_FLAGS += -fno-sanitize=all
