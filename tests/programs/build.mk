$(BUILD)/tests/programs_tests: $(call objects_of,tools/bench/programs/workload.cpp tools/command/input.cpp)

# `make test-reach`: NumPy and SciPy from pip and conda-forge, R, Octave and MPI programs.
# reach_test.cpp names the same folders.
REACH := $(BUILD)/reach
wheels_oldest := numpy==1.23.5 scipy==1.9.3
wheels_numpy1 := numpy==1.26.4 scipy==1.11.4
wheels_numpy2 := numpy==2.0.2 scipy==1.13.1
wheels_newest := numpy scipy
WHEEL_SETS := $(addprefix $(REACH)/pip/,oldest numpy1 numpy2 newest)
CONDA_SETS := $(if $(shell command -v micromamba),$(addprefix $(REACH)/conda/,openblas blis mkl))
.PHONY: test-reach run-test-reach

$(WHEEL_SETS:=.done): $(REACH)/pip/%.done:
	/usr/bin/python3 -m pip install --quiet --upgrade --only-binary :all: --target $(basename $@) \
	  $(wheels_$*) threadpoolctl joblib
	@touch $@

# One at a time, since they share a cache.
$(CONDA_SETS:=.done): $(REACH)/conda/%.done:
	@mkdir -p $(@D)
	flock $(@D) micromamba create --quiet --yes --prefix $(abspath $(basename $@)) --channel conda-forge \
	  python=3.12 numpy scipy threadpoolctl joblib 'libblas=*=*$*'
	@touch $@

test-reach:
	@$(INSTALL_PACKAGES) build backends test reach
	@$(MAKE) run-test-reach

run-test-reach: all $(BUILD)/tests/programs_tests $(WHEEL_SETS:=.done) $(CONDA_SETS:=.done)
	@CASE_TIMEOUT_S=1800 $(RUN_TESTS) 'LongReach*' $(BUILD)/tests/programs_tests

# `make test-full`: other people's suites, under `auto` and `random`. SEED gives the draws.
.PHONY: test-full run-test-full
test-full:
	@$(INSTALL_PACKAGES) build backends test full
	@$(MAKE) run-test-full

run-test-full: all $(BUILD)/tests/programs_tests
	@CASE_TIMEOUT_S=10800 $(RUN_TESTS) 'LongSuites*:LongLapack*' $(BUILD)/tests/programs_tests
