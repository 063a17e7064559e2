# The three public libraries, the engine behind them, and the header.
include shim/spare/build.mk

GENERATE := $(BUILD)/obj/shim/symbols/generate
$(GENERATE): $(call objects_of,shim/symbols/generate.cpp)
	@$(CXX) $(LDFLAGS) $^ -o $@

# It runs on the build machine. The records that it writes have the same bytes on both architectures.
ifneq ($(IS_CROSS),)
$(GENERATE) $(GENERATE).o: override CXX := $(CXX_FOR_BUILD)
$(GENERATE) $(GENERATE).o: override CPPFLAGS :=
$(GENERATE) $(GENERATE).o: override CXXFLAGS :=
$(GENERATE) $(GENERATE).o: override LDFLAGS :=
endif

$(BUILD)/obj/generated/%.S: $(GENERATE) $(wildcard shim/symbols/*.txt)
	@mkdir -p $(@D)
	@$(GENERATE) $* shim/symbols >$@

$(BUILD)/obj/generated/%.o: $(BUILD)/obj/generated/%.S
	@$(CXX) -Ishim/arch/$(ARCH) -MMD -MP -c $< -o $@

# Only libshunt.so serves the compiler plugin.
LOOP_FRONT := shim/front/loop_api.cpp shim/front/matmul.cpp backends/machine/launcher.cpp

# What the fronts share with the engine needs only libc. The rest lies under calls to the program's handlers.
LIBC_ONLY_OBJECTS := $(call objects_of,shim/host/lookup.cpp shim/host/system_hosts.cpp shim/host/thread_controls.cpp \
  backends/system/loader.cpp backends/system/log.cpp $(call sources_in,shim/batch))
$(LIBC_ONLY_OBJECTS) $(call objects_of,$(call sources_in,shim/entry) shim/dispatch/request.cpp \
  shim/dispatch/shelter.cpp shim/host/precautions.cpp shim/host/handlers.cpp shim/defer/region.cpp shim/defer/batches.cpp $(LOOP_FRONT) shim/front/sparse_api.cpp \
  $(addprefix shim/sparse/,call.cpp cholmod.cpp entries.cpp products.cpp mkl/old_routines.cpp)): COMPILE_FLAGS += -fno-exceptions -fasynchronous-unwind-tables
# The entry points rely on tail calls.
$(call objects_of,$(call sources_in,shim/entry)): COMPILE_FLAGS += -O2 -foptimize-sibling-calls -fno-sanitize=all

$(BUILD)/obj/shim/front/drop_in.o $(BUILD)/obj/shim/front/preload.o: shim/front/front.cpp
	@mkdir -p $(@D)
	@echo "  CXX $<"
	@$(CXX) $(COMPILE_FLAGS) -fno-exceptions -DSHUNT_IS_DROP_IN=$(if $(findstring drop_in,$(@F)),true,false) \
	  -MMD -MP -c $< -o $@
LINT_FLAGS += -DSHUNT_IS_DROP_IN=true

# $(call link_front,SONAME)
link_front = mkdir -p $(@D) && echo "  LD  $@" && $(LINK_LIBC_ONLY) -Wl,-soname,$(1) -Wl,--no-as-needed \
  $(filter-out %.map,$^) -o $@
FRONT_OBJECTS := $(LIBC_ONLY_OBJECTS) $(call objects_of,shim/front/sparse_api.cpp)
DROP_IN_OBJECTS := $(BUILD)/obj/shim/front/drop_in.o $(FRONT_OBJECTS)

PRELOAD_OBJECTS := $(BUILD)/obj/generated/preload.o $(BUILD)/obj/shim/front/preload.o $(FRONT_OBJECTS) \
  $(call objects_of,$(LOOP_FRONT))
$(BUILD)/lib/libshunt.so.1: $(PRELOAD_OBJECTS) shim/front/renamed.map
	@$(call link_front,$(@F)) -Wl,--version-script=shim/front/renamed.map

# The drop-ins need each other, so that the real liblapack.so.3 cannot take its name first. An empty library
# stands for the other one at link time.
$(BUILD)/obj/generated/%.so.3:
	@mkdir -p $(@D)
	@$(CC) -shared -nostdlib -Wl,-soname,$(@F) -x c /dev/null -o $@

$(BUILD)/lib/shunt/libblas.so.3: $(BUILD)/obj/generated/blas.o $(DROP_IN_OBJECTS) $(BUILD)/obj/generated/liblapack.so.3
	@$(call link_front,$(@F)) -Wl,-rpath,'$$ORIGIN'

$(BUILD)/lib/shunt/liblapack.so.3: $(BUILD)/obj/generated/lapack.o $(DROP_IN_OBJECTS) $(BUILD)/obj/generated/libblas.so.3
	@$(call link_front,$(@F)) -Wl,-rpath,'$$ORIGIN'

$(BUILD)/lib/libshunt.so: $(BUILD)/lib/libshunt.so.1
	@ln -sf $(<F) $@
$(BUILD)/lib/shunt/libblas.so $(BUILD)/lib/shunt/liblapack.so: %: %.3
	@ln -sf $(<F) $@

ENGINE_SOURCES := $(call sources_in,shim/batch shim/defer shim/dispatch shim/engine shim/entry shim/host shim/loop shim/report \
  shim/sparse) shim/arch/$(ARCH)/switch_stack.S
$(PRIVATE)/engine.so: $(call objects_of,$(ENGINE_SOURCES)) $(BUILD)/obj/generated/engine.o $(CORE_ARCHIVES) shim/engine/exports.map
	@mkdir -p $(@D)
	@echo "  LD  $@"
	@$(CXX) -shared -static-libstdc++ -static-libgcc -Wl,-z,defs,-z,nodelete,-z,now,--gc-sections,--as-needed \
	  -Wl,--version-script=shim/engine/exports.map $(LDFLAGS) $(filter %.o,$^) $(CORE) -o $@

$(BUILD)/include/shunt.h: shim/api/shunt.h
	@install -D -m 644 $< $@

PRODUCTS += $(addprefix $(BUILD)/,lib/libshunt.so lib/libshunt.so.1 lib/shunt/libblas.so lib/shunt/libblas.so.3 \
  lib/shunt/liblapack.so lib/shunt/liblapack.so.3 include/shunt.h) $(PRIVATE)/engine.so
