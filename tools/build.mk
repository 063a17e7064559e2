# The shunt command, the worker processes of its benchmark, and the shape lists.
COMMAND := $(BUILD)/bin/shunt
BENCH_WORKER := $(BUILD)/lib/shunt/private/bench-worker
SPARSE_WORKER := $(BUILD)/lib/shunt/private/sparse-worker
SHAPE_LISTS := $(patsubst tools/bench/lists/%,$(BUILD)/share/shunt/%,$(wildcard tools/bench/lists/*.txt))
WORKER_SOURCES := $(call sources_in,tools/bench/worker)
SPARSE_WORKER_SOURCES := $(call sources_in,tools/bench/sparse/worker)
COMMAND_SOURCES := $(filter-out $(WORKER_SOURCES) $(SPARSE_WORKER_SOURCES) tools/gpu_check/% \
  tools/schedule/module/% tools/plugin/%,$(call sources_in,tools))
PRODUCTS += $(COMMAND) $(BENCH_WORKER) $(SPARSE_WORKER) $(SHAPE_LISTS)

.PHONY: tools
tools: $(COMMAND) $(BENCH_WORKER) $(SPARSE_WORKER) $(SHAPE_LISTS)

# The peak that it measures is that of fused multiply-adds in registers.
$(call objects_of,tools/bench/ceiling.cpp): COMPILE_FLAGS += -O2 -ffp-contract=fast

# The loop that the sparse formats are compared with is optimised in any build. Aligned, its speed does not
# depend on where the linker puts it.
$(call objects_of,tools/bench/sparse/worker/textbook.cpp): COMPILE_FLAGS += -O3 -falign-functions=64 -falign-loops=32

$(COMMAND): $(call objects_of,$(COMMAND_SOURCES))
$(SPARSE_WORKER): $(call objects_of,$(SPARSE_WORKER_SOURCES) $(addprefix tools/bench/sparse/,matrix shared_matrix))
$(COMMAND) $(SPARSE_WORKER): $(CORE_ARCHIVES)
	@mkdir -p $(@D)
	@$(CXX) $(LDFLAGS) -Wl,--gc-sections $(filter %.o,$^) $(CORE) $(FMT_LIBS) $(if $(filter $(COMMAND),$@),-ldw -lelf) -o $@

# It links no BLAS: each contestant's libraries are opened at run time.
$(BENCH_WORKER): $(call objects_of,$(WORKER_SOURCES) tools/bench/shape.cpp)
	@mkdir -p $(@D)
	@$(CXX) $(LDFLAGS) -Wl,--gc-sections $^ $(FMT_LIBS) -o $@

$(BUILD)/share/shunt/%.txt: tools/bench/lists/%.txt
	@install -D -m 644 $< $@

include tools/schedule/build.mk
include tools/model/build.mk
include tools/compile/build.mk
include tools/plugin/build.mk
-include tools/report/build.mk
