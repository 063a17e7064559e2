$(BUILD)/tests/tools_tests: $(call objects_of,tools/command/input.cpp $(addprefix tools/bench/,results shape shape_list))
