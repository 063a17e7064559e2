$(BUILD)/tests/tools_tests: $(call objects_of,tools/bench/sparse/worker/operands.cpp) $(TOOLS_ARCHIVE)
$(BUILD)/tests/tools_tests: private TEST_LIBS += $(TOOLS_LIBS)
