# The shunt command, the worker processes of its benchmark, and the benchmark's inputs.
COMMAND := $(BUILD)/bin/shunt
BENCH_WORKER := $(BUILD)/lib/shunt/private/bench-worker
SPARSE_WORKER := $(BUILD)/lib/shunt/private/sparse-worker
SHAPE_LISTS := $(patsubst tools/bench/lists/%,$(BUILD)/share/shunt/%,$(wildcard tools/bench/lists/*.txt))
WORKLOADS := $(patsubst tools/bench/programs/workloads/%,$(BUILD)/share/shunt/programs/%, \
  $(wildcard tools/bench/programs/workloads/*.*))
WORKER_SOURCES := $(call sources_in,tools/bench/worker)
SPARSE_WORKER_SOURCES := $(call sources_in,tools/bench/sparse/worker)
COMMAND_SOURCES := $(filter-out $(WORKER_SOURCES) $(SPARSE_WORKER_SOURCES) tools/gpu_check/% \
  tools/schedule/module/% tools/plugin/%,$(call sources_in,tools))
PRODUCTS += $(COMMAND) $(BENCH_WORKER) $(SPARSE_WORKER) $(SHAPE_LISTS) $(WORKLOADS)

.PHONY: tools
tools: $(COMMAND) $(BENCH_WORKER) $(SPARSE_WORKER) $(SHAPE_LISTS) $(WORKLOADS)

# The peak that it measures is that of fused multiply-adds in registers.
$(call objects_of,tools/bench/ceiling.cpp): COMPILE_FLAGS += -O2 -ffp-contract=fast

# The loop that the sparse formats are compared with is optimised in any build. Aligned, its speed does not
# depend on where the linker puts it.
$(call objects_of,tools/bench/sparse/worker/textbook.cpp): COMPILE_FLAGS += -O3 -falign-functions=64 -falign-loops=32

# All of the command but its `main`, for gpu-check and the tests too. Sources with flags of their own stay apart,
# and so does what tests/programs links by itself.
TOOLS_ARCHIVE := $(BUILD)/obj/tools.a
TOOLS_LIBS := -ldw -lelf
TOOLS_APART := tools/bench/ceiling.cpp tools/bench/programs/workload.cpp tools/model/training.cpp \
  tools/report/page/page.cpp
TOOLS_JOINED := $(filter-out tools/main/main.cpp $(TOOLS_APART),$(COMMAND_SOURCES))
TOOLS_OBJECTS := $(call objects_of,$(TOOLS_APART)) $(foreach folder,$(sort $(dir $(TOOLS_JOINED))), \
  $(call united,$(folder)all-sources,$(filter $(wildcard $(folder)*.cpp),$(TOOLS_JOINED))))
$(filter %/all-sources.o,$(TOOLS_OBJECTS)): | $(TOOL_HEADERS).gch
	$(call compile_united,$(COMPILE_FLAGS) -include $(TOOL_HEADERS))
$(TOOLS_ARCHIVE): $(TOOLS_OBJECTS)
	@rm -f $@ && $(AR) qcs $@ $^

$(COMMAND): $(call objects_of,tools/main/main.cpp) $(TOOLS_ARCHIVE)
$(SPARSE_WORKER): $(call objects_of,$(SPARSE_WORKER_SOURCES) $(addprefix tools/bench/sparse/,matrix shared_matrix))
$(COMMAND) $(SPARSE_WORKER): $(CORE_ARCHIVES)
	@mkdir -p $(@D)
	@$(CXX) $(LDFLAGS) -Wl,--gc-sections $(filter %.o $(TOOLS_ARCHIVE),$^) $(CORE) $(FMT_LIBS) \
	  $(if $(filter $(COMMAND),$@),$(TOOLS_LIBS)) -o $@

# It links no BLAS: each contestant's libraries are opened at run time.
$(BENCH_WORKER): $(call objects_of,$(WORKER_SOURCES) tools/bench/shape.cpp)
	@mkdir -p $(@D)
	@$(CXX) $(LDFLAGS) -Wl,--gc-sections $^ $(FMT_LIBS) -o $@

$(BUILD)/share/shunt/%.txt: tools/bench/lists/%.txt
	@install -D -m 644 $< $@

$(WORKLOADS): $(BUILD)/share/shunt/programs/%: tools/bench/programs/workloads/%
	@install -D -m 644 $< $@

.PHONY: bench-programs run-bench-programs
bench-programs:
	@$(INSTALL_PACKAGES) build backends programs
	@$(MAKE) run-bench-programs

run-bench-programs: all
	@$(COMMAND) bench --programs --against openblas$${MKLROOT:+,mkl} $(BENCH_FLAGS) $(BUILD)/share/shunt/programs $(APPS)

include tools/schedule/build.mk
include tools/model/build.mk
include tools/compile/build.mk
include tools/plugin/build.mk
include tools/report/build.mk
