# `make test-pitfalls`: each hazard over every host, and forks during calls that take seconds.
.PHONY: test-pitfalls
test-pitfalls: all $(BUILD)/tests/pitfalls_tests $(addprefix $(FIXTURE_DIR)/,hazards in_tbb libracing.so)
	@CASE_TIMEOUT_S=900 $(RUN_TESTS) 'Long*' $(BUILD)/tests/pitfalls_tests
