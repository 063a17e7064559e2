// The `shunt` command line.
#include <CLI/CLI.hpp>
#include <cerrno>
#include <cmath>
#include <cstring>

#include "backends/machine/job.hpp"
#include "backends/system/text.hpp"
#include "policy/record/report.hpp"
#include "policy/settings/settings.hpp"
#include "tools/bench/bench.hpp"
#include "tools/bench/sparse/generated.hpp"
#include "tools/command/failure.hpp"
#include "tools/compile/compile.hpp"
#include "tools/compile/scan/scan.hpp"
#include "tools/explain/explain.hpp"
#include "tools/launch/run.hpp"
#include "tools/model/model.hpp"
#include "tools/report/show.hpp"
#include "tools/schedule/schedule.hpp"
#include "tools/tune/clock.hpp"
#include "tools/tune/tune.hpp"

namespace shunt::tools {
namespace {

// Where the program of `shunt run` or the flags of `shunt scan` start in `argv`, and where Shunt's own
// arguments end. What follows is kept from CLI11, which gives a meaning to words such as "[a,b]", "++" and a
// second "--".
struct Split {
  int own_end, program;
};

Split split_at_program(int argc, char** argv) {
  const std::string_view command = argc < 2 ? "" : argv[1];
  if (command != "run" && command != "scan") return {argc, argc};
  for (int i = 2; i < argc; ++i) {
    const std::string_view word = argv[i];
    if (word == "--") return {i, i + 1};
    if (command == "scan") continue;
    if (!word.starts_with('-')) return {i, i};
    const bool takes_value = std::ranges::any_of(variables(), [&](const auto& v) { return word == v.flag; });
    if (takes_value && i + 1 < argc && !std::string_view(argv[i + 1]).starts_with("--")) ++i;
  }
  return {argc, argc};
}

// All of them, unless `only` names some.
void add_setting_flags(CLI::App& command, Environment& flags,
                       std::initializer_list<std::string_view> only = {}) {
  for (const Variable& variable : variables()) {
    if (only.size() > 0 && std::ranges::count(only, variable.flag) == 0) continue;
    const auto store = [&flags, &variable](const std::string& value) {
      Settings ignored;
      if (value.starts_with("--") || apply(variable, value, ignored)) {
        throw UsageError("{} {} is not valid: it accepts {}", variable.flag, in_quotes(value),
                         variable.accepts);
      }
      flags[variable.name] = value;
    };
    const std::string help = fmt::format("{}. Sets {}.", variable.help, variable.name);
    command.add_option_function<std::string>(variable.flag, store, help)
        ->type_name("VALUE")
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast)
        ->group("Settings");
  }
}

// CLI11's own conversion reads 010 as octal, and its range message does not say "whole".
CLI::Option* add_count(CLI::App& command, const char* flag, int& count, int least, int most,
                       const std::string& help) {
  const auto store = [&count, flag, least, most](const std::string& text) {
    const int64_t value = leading_number(text).value_or(-1);
    if (trimmed(text).find_first_not_of("0123456789") != std::string::npos || value < least || value > most) {
      throw UsageError("{} {} is not valid: it accepts a whole number from {} to {}", flag, in_quotes(text),
                       least, most);
    }
    count = static_cast<int>(value);
  };
  return command.add_option_function<std::string>(flag, store, fmt::format("{} (default: {})", help, count))
      ->type_name("N");
}

// Larger sizes overflow in a turn of repeated calls, and smaller ones would hide a wrong product.
CLI::Option* add_scalar(CLI::App& command, const char* flag, double& scalar, const char* help) {
  const auto store = [&scalar, flag](const std::string& text) {
    const std::string number(trimmed(text));
    char* end = nullptr;
    scalar = std::strtod(number.c_str(), &end);
    if (number.empty() || *end != 0 || !(scalar == 0 || (std::abs(scalar) >= 0.1 && std::abs(scalar) <= 1))) {
      throw UsageError("{} {} is not valid: it accepts 0, or a number from 0.1 to 1 of either sign", flag,
                       in_quotes(text));
    }
  };
  return command.add_option_function<std::string>(flag, store, fmt::format("{} (default: 1)", help))
      ->type_name("X");
}

class RunFormatter : public CLI::Formatter {
  std::string make_usage(const CLI::App* /*app*/, std::string /*name*/) const override {
    return "Usage: shunt run [OPTIONS] [--] PROGRAM [ARGUMENTS...]\n";
  }
};

CLI::App* add_run(CLI::App& app, Environment& flags) {
  CLI::App* command = app.add_subcommand("run", "Run a program with Shunt as its BLAS and LAPACK");
  command->formatter(std::make_shared<RunFormatter>());
  command->footer(
      "Without --report or SHUNT_REPORT, a table of the program's calls goes to stderr.\n\n"
      "Examples:\n  shunt run -- csdp theta3.dat-s\n  shunt run --threads 4 --report run.json -- Rscript "
      "fit.R");
  add_setting_flags(*command, flags);
  return command;
}

void add_report(CLI::App& app, std::function<int()>& action) {
  const auto options = std::make_shared<ReportOptions>();
  const auto rows = std::make_shared<int>(default_table_rows);
  CLI::App& command = *app.add_subcommand("report", "Show, merge or compare JSON reports");
  command.footer(
      "Examples:\n  shunt report run.json\n  shunt report --html job.html rank-*.json\n"
      "  shunt report --diff host.json auto.json\n  shunt report --csv run.json > run.csv");
  command.add_option("FILE", options->files, "Reports that Shunt wrote, or folders of them")
      ->required()
      ->type_name("");
  CLI::Option* count = add_count(command, "--rows", *rows, 1, 1'000'000, "How many of the costliest rows");
  const CLI::Option* all = command.add_flag("--all")->description("Show every row")->excludes(count);
  CLI::Option* diff = command.add_flag("--diff", options->diff, "Compare two runs, each a file or a folder");
  CLI::Option* csv = command.add_flag("--csv", options->csv, "Print every row as CSV");
  CLI::Option* html = command.add_option("--html", options->html, "Write one page that works offline")
                          ->type_name("FILE")
                          ->excludes(csv, diff);
  command.add_flag("--separate", options->separate, "One table for each file, with nothing merged")
      ->excludes(diff, csv, html);
  command.callback([&action, options, rows, all] {
    options->most_rows = all->count() > 0 ? SIZE_MAX : *rows;
    action = [=] { return show_reports(*options); };
  });
}

void add_bench(CLI::App& app, BenchOptions& options) {
  CLI::App* command =
      app.add_subcommand("bench", "Race Shunt against other libraries, and check their results");
  command->footer(
      "Examples:\n  shunt bench\n  shunt bench --against openblas,mkl=$CONDA_PREFIX/lib --routine '?gemm' "
      "shapes.txt\n  shunt bench --overhead\n  shunt bench --sparse --parts formats,spmv matrix.mtx "
      "stencil3d:500k");
  CLI::Option* lists =
      command
          ->add_option(
              "LIST", options.lists,
              "Files of \"routine flags m n k\" lines (default: Shunt's own), or the matrices of --sparse")
          ->type_name("");
  command
      ->add_option(
          "--against", options.peers,
          "openblas, blis, reference, mkl or name=/path/lib.so, with commas. The first is also Shunt's "
          "host (default: openblas). With --sparse: mkl, cxsparse or cholmod (default: all three)")
      ->type_name("LIBRARIES")
      ->allow_extra_args(false);
  CLI::Option* routines =
      command->add_option("--routine", options.routines, "Only these routines, with commas; * and ? match")
          ->type_name("NAMES")
          ->allow_extra_args(false);
  add_count(*command, "--rounds", options.pace.rounds, 1, 1000, "Turns of each contestant at each shape");
  add_count(*command, "--turn-ms", options.pace.turn_ms, 1, 10'000, "Milliseconds of timed calls in a turn");
  CLI::Option* pad =
      add_count(*command, "--pad", options.variation.pad, 0, 10'000, "Add this to each leading dimension");
  CLI::Option* alpha = add_scalar(*command, "--alpha", options.variation.alpha, "The factor of each product");
  CLI::Option* beta = add_scalar(*command, "--beta", options.variation.beta, "The factor of each old result");
  CLI::Option* ceiling = command->add_flag("--ceiling", options.ceiling,
                                           "Show Shunt's share of the machine's peak or bandwidth");
  CLI::Option* chart =
      command->add_option("--chart", options.chart, "Draw the ratios in an SVG file")->type_name("FILE");
  CLI::Option* deferred = command
                              ->add_flag("--deferred", options.deferred,
                                         "Race a deferred region of small calls against their loop")
                              ->excludes(pad, ceiling, chart);
  CLI::Option* batches =
      command->add_flag("--batches", options.batches, "Race uneven batches of small products")
          ->excludes(pad, ceiling, chart, deferred);
  CLI::Option* sparse =
      command
          ->add_flag("--sparse", options.sparse,
                     fmt::format(
                         "Race sparse formats and libraries on Matrix Market files, or on generated matrices "
                         "named as NAME or NAME:ROWS (default: {})",
                         generated_names()))
          ->excludes(routines, pad, alpha, beta, ceiling, chart, deferred, batches);
  command->add_option("--parts", options.parts, "formats, spmv or spgemm, with commas (default: all)")
      ->type_name("NAMES")
      ->allow_extra_args(false)
      ->needs(sparse);
  add_count(*command, "--most-work", options.most_work_millions, 1, 2000,
            "Skip an SpGEMM of more than this many million multiplications")
      ->needs(sparse);
  command->add_flag("--overhead", options.overhead, "Measure what Shunt adds to a call, a start and memory")
      ->excludes(lists)
      ->excludes(routines, pad, alpha, beta, ceiling, chart, deferred, batches, sparse);
  add_setting_flags(*command, options.settings);
}

// The step that is named sets `action`.
CLI::App* add_schedule(CLI::App& app, std::function<int()>& action) {
  CLI::App* command = app.add_subcommand("schedule", "Measure, train and race the scheduler of task graphs");
  command->require_subcommand(0, 1);
  command->footer(
      "Examples:\n  shunt schedule bench\n  shunt schedule measure > runs.txt\n  shunt schedule train "
      "runs.txt > "
      "weights.inc");
  const auto add_step = [&](const char* name, const char* help, int (*step)(const ScheduleOptions&),
                            const ScheduleOptions& defaults) {
    const auto options = std::make_shared<ScheduleOptions>(defaults);
    CLI::App& sub = *command->add_subcommand(name, help)->footer("");
    sub.callback([&action, step, options] { action = [=] { return step(*options); }; });
    if (defaults.graphs > 0) {
      options->threads = usable_cores();
      add_count(sub, "--graphs", options->graphs, 1, 20'000, "Graphs to measure");
      add_count(sub, "--rounds", options->rounds, 1, 1000, "Turns of each contestant at each graph");
      add_count(sub, "--threads", options->threads, 2, most_threads, "Threads");
    } else {
      sub.add_option("FILE", options->files, "Runs that `measure` printed")->required()->type_name("");
      add_count(sub, "--epochs", options->epochs, 1, 10'000, "Passes over the runs");
    }
    if (defaults.simulated > 0)
      add_count(sub, "--simulated", options->simulated, 0, 100'000, "Graphs to simulate on larger machines");
  };
  add_step("measure", "Time task graphs in both modes, and print the runs", measure_graphs, {.graphs = 1200});
  add_step("train", "Train the network that picks the mode, and print its weights", train_network,
           {.simulated = 4000});
  add_step("bench", "Race the scheduler against oneTBB and OpenMP, and judge the network", bench_scheduler,
           {.graphs = 330, .simulated = 1100});
  return command;
}

void add_setup_flags(CLI::App& command, SetupOptions& options) {
  command
      .add_option("--against", options.host,
                  "The host: openblas, blis, reference, mkl or name=/path/lib.so (default: openblas)")
      ->type_name("LIBRARY")
      ->allow_extra_args(false);
  add_setting_flags(command, options.settings,
                    {"--log", "--backends", "--threads", "--cache", "--objective"});
}

void add_explain(CLI::App& app, std::function<int()>& action) {
  const auto options = std::make_shared<ExplainOptions>();
  CLI::App& command =
      *app.add_subcommand("explain", "Show the plans for a shape, their times, and why one wins");
  command.footer(
      "Examples:\n  shunt explain dgemm NT 64 64 4096\n  shunt explain --threads 1 --pad 448 dpotrf L 64 64");
  command.callback([&action, options] { action = [=] { return explain(*options); }; });
  command.add_option("SHAPE", options->words, "The routine, its flags, m, n and k, as a report shows them")
      ->required()
      ->type_name("");
  add_count(command, "--pad", options->variation.pad, 0, 1'000'000, "Add this to each leading dimension");
  command.add_flag("--no-measure", options->predicts_only, "Run no plan");
  add_setup_flags(command, options->setup);
}

void add_tune(CLI::App& app, std::function<int()>& action) {
  const auto options = std::make_shared<TuneOptions>();
  CLI::App& command = *app.add_subcommand("tune", "Fit the model to this machine, or to one program's calls");
  command.footer(
      "Run it while the machine is idle.\n\nExamples:\n  shunt tune\n  shunt tune --budget 20 --from "
      "run.json");
  command.callback([&action, options] {
    action = [=] { return options->reports.empty() ? tune_machine(*options) : tune_for_reports(*options); };
  });
  const auto store_budget = [&budget_s = options->budget_s](const std::string& text) {
    budget_s = parse_budget(text);
  };
  command
      .add_option_function<std::string>("--budget", store_budget,
                                        "How long it may take, such as 30, 90s or 5m (default: 60s)")
      ->type_name("TIME");
  command.add_option("--from", options->reports, "Measure the calls in these JSON reports")
      ->type_name("REPORT");
  add_setup_flags(command, options->setup);
}

void add_model(CLI::App& app, std::function<int()>& action) {
  CLI::App& command = *app.add_subcommand("model", "Measure, train and race the model that ships with Shunt");
  command.require_subcommand(0, 1);
  command.footer(
      "Examples:\n  shunt model bench\n  shunt model measure > times.txt\n  shunt model train times.txt > "
      "default.model");
  const auto options = std::make_shared<ModelOptions>();
  command.preparse_callback([&action](size_t /*words*/) {
    action = []() -> int { throw UsageError("name a step: measure, train, compare or bench (see --help)"); };
  });
  const auto add_step = [&](const char* name, const char* help,
                            int (*step)(const ModelOptions&)) -> CLI::App& {
    return *command.add_subcommand(name, help)->footer("")->callback([&action, step, options] {
      action = [=] { return step(*options); };
    });
  };
  CLI::App& measure =
      add_step("measure", "Time the plans of random shapes, and print the times", measure_plans);
  CLI::App& train = add_step("train", "Train a model, and print its file", train_model);
  CLI::App& compare = add_step("compare", "Mark several families of model on shapes that they have not seen",
                               compare_families);
  CLI::App& race = add_step("bench", "Race `static` and `auto` against the best plan", bench_policies);
  add_count(measure, "--seconds", options->seconds, 1, 86'400, "How long");
  race.add_option("LIST", options->files, "Files of \"routine flags m n k\" lines (default: random shapes)")
      ->type_name("");
  add_count(race, "--shapes", options->shapes, 1, 10'000, "How many random shapes");
  for (CLI::App* step : {&measure, &race}) {
    add_count(*step, "--seed", options->seed, 1, 1'000'000'000, "Of the random shapes");
    add_setup_flags(*step, options->setup);
  }
  for (CLI::App* step : {&train, &compare}) {
    step->add_option("FILE", options->files, "Times that `measure` printed")->required()->type_name("");
    add_count(*step, "--epochs", options->epochs, 1, 10'000, "Passes over the times");
  }
}

void add_scan(CLI::App& app, std::function<int()>& action, Words flags) {
  const auto options = std::make_shared<ScanOptions>(Words{}, std::move(flags), false, usable_cores());
  CLI::App& command =
      *app.add_subcommand("scan", "List the linear algebra in source files, and change nothing");
  command.footer(
      "Flags for the compiler follow `--`.\n\nExamples:\n  shunt scan solver.c -- -Iinclude -DN=100\n  shunt "
      "scan "
      "--json src/*.f90\n  shunt scan build/compile_commands.json");
  command.callback([&action, options] { action = [=] { return scan(*options); }; });
  command
      .add_option("FILE", options->paths, "C, C++ or Fortran files, or a compile_commands.json or its folder")
      ->required()
      ->type_name("");
  command.add_flag("--json", options->as_json, "Print JSON");
  add_count(command, "-j,--jobs", options->jobs, 1, 1024, "Files to compile at a time");
}

int dispatch(int argc, char** argv) {
  CLI::App app("Shunt runs each BLAS and LAPACK call by the plan that is fastest for its shape.", "shunt");
  app.set_version_flag("--version", "shunt " SHUNT_VERSION);
  app.require_subcommand(0, 1);
  app.footer(
      "Examples:\n  shunt run -- csdp theta3.dat-s\n  shunt report run.json\n  shunt bench --against "
      "openblas,blis\n\n`shunt COMMAND --help` describes a command.");
  Environment run_flags;
  BenchOptions bench_options;
  const CLI::App* run_command = add_run(app, run_flags);
  std::function<int()> action;
  add_report(app, action);
  add_explain(app, action);
  add_tune(app, action);
  add_bench(app, bench_options);
  const CLI::App* schedule_command = add_schedule(app, action);
  add_model(app, action);
  const Split split = split_at_program(argc, argv);
  add_scan(app, action, Words(argv + split.program, argv + argc));
  // Only for the list of commands: `compile_if_asked` takes these, with their arguments untouched.
  for (const Compiler& compiler : compilers)
    app.add_subcommand(compiler.command,
                       fmt::format("Compile {}, and hand its linear algebra to Shunt", compiler.language));

  try {
    app.parse(split.own_end, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw UsageError("{} (see --help)", error.what());
  }
  if (app.get_subcommands().empty())
    throw UsageError(
        "name a command: run, report, explain, tune, bench, schedule, model, scan, cc, c++ or fc (see "
        "--help)");
  if (run_command->parsed()) {
    if (split.program == argc) throw UsageError("name a program, as in: shunt run -- csdp theta3.dat-s");
    return run(run_flags, argv + split.program);
  }
  if (action) return action();
  if (schedule_command->parsed()) throw UsageError("name a step: measure, train or bench (see --help)");
  return bench(bench_options);
}

}  // namespace
}  // namespace shunt::tools

int main(int argc, char** argv) {
  using namespace shunt::tools;
  try {
    compile_if_asked(argc, argv);
    const int status = dispatch(argc, argv);
    if (std::fflush(stdout) != 0) throw Failure("cannot write the output: {}", std::strerror(errno));
    return status;
  } catch (const UsageError& error) {
    complain(error.what());
    return usage_status;
  } catch (const std::exception& error) {
    complain(error.what());
    return failure_status;
  }
}
