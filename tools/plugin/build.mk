# The compiler plugin, where LLVM 19's headers are. The compiler that loads it supplies LLVM itself.
LLVM_INCLUDE ?= /usr/lib/llvm-19/include
HAS_LLVM := $(if $(IS_CROSS),,$(wildcard $(LLVM_INCLUDE)/llvm/Passes/PassPlugin.h))
PLUGIN := $(PRIVATE)/plugin.so
PLUGIN_SOURCES := $(call sources_in,tools/plugin)
# fmt is compiled in, so that the plugin needs no library that its compiler lacks.
LLVM_FLAGS := -isystem $(LLVM_INCLUDE) -DNDEBUG -DFMT_HEADER_ONLY
LINT_FLAGS += -isystem $(LLVM_INCLUDE)
# Most of its time is spent inside LLVM. More optimisation or debugging information only slows the build.
PLUGIN_FLAGS = $(COMPILE_FLAGS) $(LLVM_FLAGS) -O1 -g0

LLVM_HEADERS := $(BUILD)/obj/tools/plugin/precompiled.hpp
$(LLVM_HEADERS).gch: tools/plugin/precompiled.hpp
	@mkdir -p $(@D)
	@echo "  CXX $<"
	@cp $< $(LLVM_HEADERS) && $(CXX) $(PLUGIN_FLAGS) -x c++-header $(LLVM_HEADERS) -o $@

$(call objects_of,$(PLUGIN_SOURCES)): $(BUILD)/obj/%.o: %.cpp | $(LLVM_HEADERS).gch
	@mkdir -p $(@D)
	@echo "  CXX $<"
	@$(CXX) $(PLUGIN_FLAGS) -include $(LLVM_HEADERS) -MMD -MP -c $< -o $@

$(BUILD)/obj/tools/plugin/all-sources.o: | $(LLVM_HEADERS).gch
	$(call compile_united,$(PLUGIN_FLAGS) -include $(LLVM_HEADERS))

$(PLUGIN): $(call united,tools/plugin/all-sources,$(PLUGIN_SOURCES)) $(call objects_of,backends/defer/footprint.cpp) \
  tools/plugin/exports.map
	@mkdir -p $(@D)
	@echo "  LD  $@"
	@$(CXX) -shared -Wl,--gc-sections,--version-script=tools/plugin/exports.map $(LDFLAGS) $(filter %.o,$^) -o $@

PRODUCTS += $(if $(HAS_LLVM),$(PLUGIN))
# It takes longest, so it starts first.
all: $(if $(HAS_LLVM),$(PLUGIN))

.PHONY: plugin
plugin: $(PLUGIN) $(COMMAND) $(COMPILER_FILES)
