.PHONY: test-page run-page-tests
test-page:
	@$(INSTALL_PACKAGES) build test page
	@$(MAKE) run-page-tests

run-page-tests: $(COMMAND) $(BUILD)/tests/tools_tests
	@$(RUN_TESTS) 'LongReportPage*' $(BUILD)/tests/tools_tests
