# The soak, the huge operands, and Shunt itself under the sanitizers.
.PHONY: test-soak test-huge test-asan test-tsan run-asan-tests run-tsan-tests
STRESS_TESTS := $(BUILD)/tests/stress_tests

# Not through the runner, which would hide the figures. The shards run side by side.
test-soak: all $(STRESS_TESTS) $(FIXTURE_DIR)/soak
	@printf '%s\n' 0 1 | xargs -P 2 -I % env GTEST_TOTAL_SHARDS=2 GTEST_SHARD_INDEX=% $(STRESS_TESTS) --gtest_filter='LongSoak*'

# One case at a time, since each takes 9 GB.
test-huge: all $(STRESS_TESTS) $(FIXTURE_DIR)/huge $(FIXTURE_DIR)/huge_wide
	@$(STRESS_TESTS) --gtest_filter='LongHuge*'

sanitizers_asan := address,undefined
sanitizers_tsan := thread
# Fortran aligns doubles to 4 bytes only, and the kernels take them so. With the checks for null, GCC cannot
# compare the addresses of two operations at compile time.
UNCHECKED := alignment,null,nonnull-attribute,returns-nonnull-attribute
test-asan test-tsan: test-%:
	@$(INSTALL_PACKAGES) build backends test
	@$(MAKE) BUILD=$(BUILD)/$* UNITED=1 LDFLAGS=-fsanitize=$(sanitizers_$*) \
	  CXXFLAGS='-O1 -g1 -fsanitize=$(sanitizers_$*) -fno-sanitize=$(UNCHECKED) -fno-sanitize-recover=all' run-$*-tests

SANITIZED_LIBRARIES := $(filter $(BUILD)/lib/libshunt% $(BUILD)/lib/shunt/lib%,$(PRODUCTS)) \
  $(PRIVATE)/engine.so $(PRIVATE)/bridge.so $(TBB_MODULE) $(SPARE)

# With all checks inline, each of the kernels' objects takes minutes. Their tests have guard pages too.
ifneq ($(filter -fsanitize=address%,$(LDFLAGS)),)
$(NATIVE_OBJECTS): COMPILE_FLAGS += --param=asan-instrumentation-with-call-threshold=0 --param=asan-stack=0 \
  -fno-sanitize-address-use-after-scope -fno-sanitize=object-size,pointer-overflow,signed-integer-overflow,vptr
# The fronts define the same variables on purpose.
$(BUILD)/obj/shim/front/drop_in.o $(BUILD)/obj/shim/front/preload.o: COMPILE_FLAGS += --param=asan-globals=0
endif

# GCC 12 crashes on this one with either sanitizer.
$(BUILD)/obj/backends/sparse/kernels/avx512-z.o: COMPILE_FLAGS += -fno-sanitize=all

# $(call cases_in,FILTER,BINARIES)
cases_in = for binary in $(2); do $$binary --gtest_list_tests --gtest_filter='$(1)'; done | \
  awk '/^[^ ]/ { suite = $$1 } /^  / { print suite $$1 }'
# $(call name_skipped,SELECTION,EXCLUSION,BINARIES)
name_skipped = $(call cases_in,$(1),$(3)) | grep -Fx -e "$$($(call cases_in,$(2),$(3)))" | \
  sed 's/.*/skipped &: it cannot run under this sanitizer/'

# The sanitizer adds a thread and memory, and allows no thread after a fork. One case races on purpose.
THREADING_CASES := Pool*:Dealing*:Stealing*:Streaming*:*Scheduler*:*Placement*:NativeTiles*:NativeGraphs*
THREADING_CASES := $(THREADING_CASES):Reductions*:*Spectra*:Pencils*:Solvers*:Region.*:Crowd.*
UNTHREADED_CASES := *StartsNoThread*:*Fork*:*BoundedQueue*:*IsStillQueueing*
THREADING_BINARIES := $(addprefix $(BUILD)/tests/,backends_tests shim_tests stress_tests)

run-tsan-tests: CPPFLAGS += -DSHUNT_IS_SANITIZED
run-tsan-tests: $(SANITIZED_LIBRARIES) $(THREADING_BINARIES) $(call in_fixtures,regions soak)
	@$(call name_skipped,$(THREADING_CASES),$(UNTHREADED_CASES),$(THREADING_BINARIES))
	@$(RUN_TESTS) '$(THREADING_CASES)-$(UNTHREADED_CASES)' $(THREADING_BINARIES)

# These make and drop what is meant to last as long as its process: GPU devices, kernels and learners.
LEAKING_CASES := Gpu*:Residence*:Xsmm.*:XsmmStore.*:Rewrites.*xsmm:Memory.*:Chooser.UnderAutoLearns*:SparsePlanner.*
# The sanitizer changes what these look at: memory, stacks, libraries, signal handlers and speed.
UNSANITIZED_CASES := Long*:SparseProduct.*WorkingMemory*:*BoundedQueue*:Fronts.*:Engine.*:Preload.*:Backend.*:Spare.*
UNSANITIZED_CASES += SuiteSparse.Shares*:SuiteSparse.Keeps*:SuiteSparse.Reports*
UNSANITIZED_CASES += ReportContents.Leave*:ReportContents.OfAKilled*:Setting.AutoTakes*:Region.*UpToRounding*
# These need the command, RTLD_DEEPBIND, or a program or library that would come before the sanitizer's runtime.
UNSANITIZED_CASES += GpuCheck*:GpuModule.Exports*:Bundle*:Installed*:Sanitized*:*Families.*:WithDouble.Netlib*:Regions.ServeAFortran*
UNSANITIZED_CASES += LoopReport.Shows*:Verifying.Names*:SparseApi.IsValidC*:Loading.WorksUnder*:Loading.*Tracer*
# GCC 12's runtime can hang in the child of a fork. Children and jumps also leak on purpose.
UNSANITIZED_CASES += *Fork*:Soak.*:Batch.*MayJump*
# These fail without Shunt too: no address comes back, MKL leaks when it is misused, and the leak checker crashes.
UNSANITIZED_CASES += SparseMkl.IsNotMisled*:SparseMkl.LeavesWhatIsOdd*:Threads.AProgramsOwnMkl*
UNSANITIZED_CASES := $(subst $() ,:,$(UNSANITIZED_CASES))
MEMORY_BINARIES := $(addprefix $(BUILD)/tests/,backends_tests policy_tests shim_tests stress_tests)
MEMORY_FIXTURES := $(filter-out %_tsan,$(filter $(FIXTURE_DIR)/%,$(FIXTURES)))

# Some are loaded into the private namespace, where no sanitizer's runtime can follow.
$(filter %.so,$(MEMORY_FIXTURES)): private COMPILE_FLAGS += -fno-sanitize=all
run-asan-tests: $(SANITIZED_LIBRARIES) $(MEMORY_BINARIES) $(MEMORY_FIXTURES) $(FIXTURE_DIR)/huge_wide
	@$(call name_skipped,-Long*,$(UNSANITIZED_CASES),$(MEMORY_BINARIES))
	@$(RUN_TESTS) '-$(UNSANITIZED_CASES):$(LEAKING_CASES)' $(MEMORY_BINARIES)
	@ASAN_OPTIONS=detect_leaks=0 $(RUN_TESTS) '$(LEAKING_CASES)-$(UNSANITIZED_CASES)' $(MEMORY_BINARIES)
