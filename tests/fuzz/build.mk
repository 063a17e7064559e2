# `make test-fuzz`: the parsers under libFuzzer, AddressSanitizer and UndefinedBehaviorSanitizer. Only the code
# that meets the input is compiled again, by clang. The rest comes from the ordinary build.
FUZZ := $(BUILD)/fuzz
FUZZ_SECONDS ?= 30
FUZZ_TARGETS ?=
FUZZED := $(wildcard tests/fuzz/*.cpp) \
  $(addprefix backends/,machine/job.cpp machine/launcher.cpp machine/load.cpp system/loader.cpp) \
  $(addprefix policy/,variables/variables.cpp settings/settings.cpp settings/paths.cpp store/stored_file.cpp \
    store/lessons.cpp model/model.cpp \
    $(addprefix record/,report_json.cpp report_table.cpp text_table.cpp verdict.cpp)) \
  $(addprefix tools/,command/input.cpp bench/shape.cpp bench/shape_list.cpp bench/sparse/market.cpp \
    bench/sparse/matrix.cpp model/measurement.cpp schedule/runs_file.cpp compile/words.cpp compile/scan/unit.cpp \
    compile/scan/modules.cpp doctor/elf_file.cpp doctor/linkage.cpp doctor/program.cpp tune/clock.cpp \
    bench/programs/workload.cpp plugin/pass/directives.cpp \
    $(addprefix report/,read.cpp merge.cpp balance.cpp csv.cpp diff.cpp sites/module_files.cpp sites/names.cpp \
      sites/symbols.cpp))
FUZZ_CXX := clang++-19 -fsanitize=fuzzer,address,undefined,float-cast-overflow -fno-sanitize-recover=all
.PHONY: test-fuzz run-test-fuzz

$(FUZZ)/obj/%.o: %.cpp
	@mkdir -p $(@D)
	@echo "  FUZZ $<"
	@$(FUZZ_CXX) $(filter -std=% -I% -D%,$(PLAIN_FLAGS)) -w -O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS \
	  -isystem $(LLVM_INCLUDE) -include tools/setup/precompiled.hpp -MMD -MP -c $< -o $@
-include $(FUZZED:%.cpp=$(FUZZ)/obj/%.d)

# An archive's member may define again what was compiled here. The first definition counts.
$(FUZZ)/fuzzer: $(FUZZED:%.cpp=$(FUZZ)/obj/%.o) $(TOOLS_ARCHIVE) $(CORE_ARCHIVES)
	@$(FUZZ_CXX) -Wl,--allow-multiple-definition $(filter %.o,$^) $(TOOLS_ARCHIVE) $(CORE) $(FMT_LIBS) $(TOOLS_LIBS) \
	  $(LLVM_INCLUDE)/../lib/libLLVMSupport.a $(LLVM_INCLUDE)/../lib/libLLVMDemangle.a -o $@

test-fuzz:
	@$(INSTALL_PACKAGES) build fuzz
	@$(MAKE) run-test-fuzz

run-test-fuzz: $(FUZZ)/fuzzer
	@tests/fuzz/run.sh $(FUZZ) $(FUZZ_SECONDS) $(FUZZ_TARGETS)
