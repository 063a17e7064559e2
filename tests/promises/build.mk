$(BUILD)/tests/promises_tests: $(TOOLS_ARCHIVE)
$(BUILD)/tests/promises_tests: private TEST_LIBS += $(TOOLS_LIBS)
