$(BUILD)/tests/tools_tests: $(call objects_of,$(addprefix tools/report/,read sites/blame sites/module_files sites/names sites/symbols))
$(BUILD)/tests/tools_tests: private TEST_LIBS += -ldw -lelf

.PHONY: test-page run-page-tests
test-page:
	@$(INSTALL_PACKAGES) build test page
	@$(MAKE) run-page-tests

run-page-tests: $(COMMAND) $(BUILD)/tests/tools_tests
	@$(RUN_TESTS) 'LongReportPage*' $(BUILD)/tests/tools_tests
