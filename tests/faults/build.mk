# `make test-faults`: a failure at each request for memory or a thread. It takes FILTER and FAULT_STRIDE.
.PHONY: test-faults
test-faults: all $(BUILD)/tests/faults_tests $(addprefix $(FIXTURE_DIR)/,every_call libinjector.so libfaulty_reference.so)
	@CASE_TIMEOUT_S=7200 $(RUN_TESTS) '$(if $(filter -Long*,$(FILTER)),LongFault*,$(FILTER))' $(BUILD)/tests/faults_tests
