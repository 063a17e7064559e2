$(BUILD)/tests/policy_tests: | $(PRIVATE)/bridge.so
