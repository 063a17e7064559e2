// The parsers of the command.
#include <cmath>

#include "backends/system/loader.hpp"
#include "backends/system/text.hpp"
#include "policy/record/report_table.hpp"
#include "tests/fuzz/fuzzer.hpp"
#include "tools/bench/programs/workload.hpp"
#include "tools/bench/shape.hpp"
#include "tools/bench/shape_list.hpp"
#include "tools/bench/sparse/market.hpp"
#include "tools/command/input.hpp"
#include "tools/compile/scan/modules.hpp"
#include "tools/doctor/elf_file.hpp"
#include "tools/doctor/linkage.hpp"
#include "tools/doctor/program.hpp"
#include "tools/model/measurement.hpp"
#include "tools/plugin/pass/directives.hpp"
#include "tools/report/balance.hpp"
#include "tools/report/csv.hpp"
#include "tools/report/diff.hpp"
#include "tools/report/read.hpp"
#include "tools/report/sites/module_files.hpp"
#include "tools/report/sites/names.hpp"
#include "tools/report/sites/symbols.hpp"
#include "tools/schedule/runs_file.hpp"
#include "tools/tune/clock.hpp"

namespace shunt::fuzz {
namespace {

using namespace tools;

// For what must not be refused.
template <class Step>
auto surely(const Step& step) try {
  return step();
} catch (const Failure& failure) {
  require(false, failure.what());
  throw;
}

void fuzz_report(std::string_view input) {
  const std::string path = file_with(input);
  Report report = read_report(path);
  require(write_json(report, File(std::fopen(path.c_str(), "w")).get()), "it can be written");
  require(surely([&] { return read_report(path); }).rows.size() == report.rows.size(),
          "it can be read again");
  const std::string table = format_table(report, 3) + format_table(report, display::everything);
  require(table.find('\x1b') == std::string::npos, "no escape reaches the terminal");
  const NamedRun one{"a", merge_reports({{"a", report, {}}})};
  Report other = report;
  other.pid ^= 1;
  const NamedRun both{"b", merge_reports({{"a", std::move(report), {}}, {"b", std::move(other), {}}})};
  verdict_of_run(both.run);
  process_table(both.run, 3).text();
  format_csv(both.run.report);
  format_diff(one, both, 3);
  format_diff_csv(both.run, one.run);
}

void fuzz_shapes(std::string_view input) {
  for (const Call& shape : read_shape_list(file_with(input))) {
    const std::string line = shape_line(shape);
    require(shape_line(surely([&] { return parse_shape(line); })) == line, "a shape's line means the same");
  }
}

void fuzz_matrix(std::string_view input) {
  const SparseMatrix matrix = read_matrix_market(file_with(input));
  require(std::ssize(matrix.starts) == matrix.rows + 1 &&
              matrix.starts.back() == std::ssize(matrix.indices) &&
              matrix.values.size() == matrix.indices.size() * matrix.parts(),
          "the arrays have their sizes");
  require(std::ranges::all_of(matrix.indices, [&](int32_t i) { return i >= 0 && i < matrix.columns; }),
          "the columns are in range");
  require(std::ranges::all_of(matrix.values, [](double value) { return std::isfinite(value); }),
          "the values are finite");
}

void fuzz_workloads(std::string_view input) {
  for (const programs::Workload& workload : programs::read_workloads(file_with(input))) {
    require(!workload.name.empty() && workload.name.find('\x1b') == std::string::npos,
            "the name can be shown");
    require(!workload.command.empty() && std::isfinite(workload.expected) && workload.tolerance >= 0 &&
                workload.tolerance < 1,
            "it can be run and checked");
    fault_in_result(workload, "r 1");
  }
}

std::vector<Measurement> measurements_in(std::string_view text) {
  MeasurementReader reader;
  read_lines(file_with(text), 1, [&](std::string_view line) { reader.read(line); });
  return reader.measurements;
}

void fuzz_measurements(std::string_view input) {
  const std::vector<Measurement> all = measurements_in(input);
  for (const Measurement& each : all) each.of.call();
  require(surely([&] { return measurements_in(format_measurements(all)); }).size() == all.size(),
          "what is written can be read");
}

void fuzz_runs(std::string_view input) { read_runs(file_with(input)); }

// A word with an @ would name some other file of this machine.
bool names_a_file(std::string_view input) {
  return input.find('@') != std::string_view::npos || input.find("u0040") != std::string_view::npos;
}

void fuzz_commands(std::string_view input) {
  if (!names_a_file(input)) read_database(file_with(input), {});
}

// A command line, or a response file.
void fuzz_words(std::string_view input) {
  if (names_a_file(input)) return;
  const Words words = split_words(input);
  harmless_flags(words);
  if (!words.empty()) require(parse_budget(words.back()) >= 1, "a budget is in range");
}

void fuzz_fortran(std::string_view input) {
  const size_t half = input.size() / 2;
  module_providers({{&fortran_compiler, "/", file_with(input.substr(0, half), "a.f90"), {}},
                    {&fortran_compiler, "/", file_with(input.substr(half), "b.f90"), {}}});
}

void fuzz_symbol(std::string_view input) { readable_name(std::string(input.substr(0, input.find('\0')))); }

void fuzz_script(std::string_view input) {
  const std::string start = "#!" + std::string(input), first = start.substr(0, start.find('\n'));
  const auto [interpreter, command] = read_first_line("script", start);
  require(!interpreter.empty() && first.find(interpreter) != std::string::npos &&
              first.find(command) != std::string::npos,
          "the names are from the first line");
  require(std::ranges::none_of(interpreter + command, is_blank), "each is one word");
}

void fuzz_listing(std::string_view input) {
  const auto [paths, problems] = read_listing(input);
  require(paths.size() + problems.size() <= split_items(input, '\n').size(), "a line tells one thing");
  for (const std::string& path : paths)
    require(input.find(path) != std::string::npos && path.find('\n') == std::string::npos,
            "a path is from one line");
  require(std::set(problems.begin(), problems.end()).size() == problems.size(), "no problem is told twice");
}

void fuzz_directives(std::string_view input) {
  const auto lines = std::ranges::count(input, '\n') + 1;
  for (const auto& [line, reach] : plugin::find_directives(input).for_functions)
    require(line >= 1 && line <= reach && reach <= lines + 1,
            "a comment reaches down, and stays in the file");
}

void fuzz_elf(std::string_view input) {
  const std::string path = file_with(input);
  problem_with_library(path.c_str());
  if (const ElfHandle elf = open_elf(path)) {
    ModuleSymbols symbols({path, gnu_build_id(elf.get())}, std::filesystem::file_time_type::max(),
                          scratch_folder());
    for (const FunctionSymbol& function : function_symbols(elf.get()))
      symbols.places_of_call(function.start + 13);
  }
  const ElfFile file(path);
  file.foreignness();
  file.is_program();
  file.symbols();
  file.holds_text("OpenBLAS : ");
}

}  // namespace

Targets command_targets() {
  return {{"report", fuzz_report},       {"shapes", fuzz_shapes},
          {"matrix", fuzz_matrix},       {"measurements", fuzz_measurements},
          {"runs", fuzz_runs},           {"commands", fuzz_commands},
          {"words", fuzz_words},         {"fortran", fuzz_fortran},
          {"symbol", fuzz_symbol},       {"script", fuzz_script},
          {"listing", fuzz_listing},     {"elf", fuzz_elf},
          {"workloads", fuzz_workloads}, {"directives", fuzz_directives}};
}

}  // namespace shunt::fuzz
