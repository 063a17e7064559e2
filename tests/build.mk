# One GoogleTest binary for each top folder: tests/FOLDER becomes $(BUILD)/tests/FOLDER_tests.
# Below a fixtures/ folder, NAME.cpp becomes the program $(FIXTURE_DIR)/NAME and libNAME.cpp the library
# $(FIXTURE_DIR)/libNAME.so. A build.mk in that folder may set FIXTURE_FLAGS on them, and add to FIXTURES.
TEST_SOURCES := $(call sources_in,tests)
FIXTURE_SOURCES := $(foreach file,$(TEST_SOURCES),$(if $(findstring /fixtures/,$(file)),$(file)))
GTEST_SOURCES := $(filter-out $(FIXTURE_SOURCES),$(TEST_SOURCES))
TEST_FOLDERS := $(sort $(foreach file,$(filter %_test.cpp,$(GTEST_SOURCES)),$(word 2,$(subst /, ,$(file)))))
TEST_BINARIES := $(TEST_FOLDERS:%=$(BUILD)/tests/%_tests)
TEST_DEFINES := -DSHUNT_SOURCE_DIR='"$(CURDIR)"'
TEST_FLAGS = $(COMPILE_FLAGS) $(TEST_DEFINES) -O0 -g0

PRECOMPILED := $(BUILD)/obj/tests/support/precompiled.hpp
$(PRECOMPILED).gch: tests/support/precompiled.hpp
	@mkdir -p $(@D)
	@echo "  CXX $<"
	@cp $< $(PRECOMPILED) && $(CXX) $(TEST_FLAGS) -x c++-header $(PRECOMPILED) -o $@

$(call objects_of,$(GTEST_SOURCES)): $(BUILD)/obj/%.o: %.cpp $(PRECOMPILED).gch
	@mkdir -p $(@D)
	@echo "  CXX $<"
	@$(CXX) $(TEST_FLAGS) -include $(PRECOMPILED) -MMD -MP -c $< -o $@

$(TEST_FOLDERS:%=$(BUILD)/obj/tests/%/all-cases.o): $(PRECOMPILED).gch
	$(call compile_united,$(TEST_FLAGS) -include $(PRECOMPILED))

test_objects = $(call united,tests/$(1)/all-cases,$(filter tests/$(1)/%_test.cpp,$(GTEST_SOURCES))) \
  $(call objects_of,$(filter-out %_test.cpp,$(filter tests/$(1)/% tests/support/%,$(GTEST_SOURCES))))
$(foreach folder,$(TEST_FOLDERS),$(eval $(BUILD)/tests/$(folder)_tests: $(call test_objects,$(folder))))

# A binary gets further objects as prerequisites, and further libraries through TEST_LIBS.
$(TEST_BINARIES): $(CORE_ARCHIVES)
	@mkdir -p $(@D)
	@echo "  LD  $@"
	@$(CXX) $(LDFLAGS) -o $@ $(filter %.o,$^) $(filter-out $(CORE_ARCHIVES),$(filter %.a,$^)) $(CORE) \
	  $(TEST_LIBS) $(FMT_LIBS) -lgmock -lgtest_main -lgtest -pthread

FIXTURE_DIR := $(BUILD)/tests/fixtures
FIXTURES :=

# $(call fixture,FILE_NAME,SOURCE) builds one fixture. One source may serve several, with other flags.
define fixture_rule
FIXTURES += $(FIXTURE_DIR)/$(1)
$(FIXTURE_DIR)/$(1): $(2)
	@mkdir -p $$(@D) $(BUILD)/obj/tests/fixtures
	@echo "  CXX $(1)"
	@$$(CXX) $$(COMPILE_FLAGS) -O1 -g0 -fvisibility=default -MMD -MP -MF $(BUILD)/obj/tests/fixtures/$(1).d \
	  $(if $(filter %.so,$(1)),-shared -Xlinker -soname=$(1)) $(2) -o $$@ -pthread $$(FIXTURE_FLAGS)
endef
fixture = $(eval $(call fixture_rule,$(1),$(2)))
fixture_name = $(patsubst lib%,lib%.so,$(basename $(notdir $(1))))
$(foreach source,$(FIXTURE_SOURCES),$(call fixture,$(call fixture_name,$(source)),$(source)))

include $(sort $(shell find tests -mindepth 2 -name build.mk))

.PHONY: test-binaries run-tests test-lapack test-apps
test-binaries: all $(TEST_BINARIES) $(FIXTURES)

# Suites whose names begin with Long have targets of their own.
FILTER ?= -Long*
RUN_TESTS := tests/support/run-tests.sh

run-tests: test-binaries
	@$(RUN_TESTS) '$(FILTER)' $(TEST_BINARIES)

test-lapack: all $(BUILD)/tests/programs_tests
	@CASE_TIMEOUT_S=3600 $(RUN_TESTS) 'LongLapack*' $(BUILD)/tests/programs_tests

test-apps: all $(BUILD)/tests/programs_tests
	@test -f "$(APPS)/workloads.json" || { echo "APPS must name a folder with a workloads.json" >&2; exit 2; }
	@APPS="$(APPS)" CASE_TIMEOUT_S=3600 $(RUN_TESTS) 'LongApps*' $(BUILD)/tests/programs_tests
