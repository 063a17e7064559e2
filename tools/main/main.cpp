// The `shunt` command line.
#include <CLI/CLI.hpp>
#include <cmath>

#include "backends/machine/job.hpp"
#include "backends/system/setting_value.hpp"
#include "policy/record/report.hpp"
#include "policy/variables/variables.hpp"
#include "tools/bench/bench.hpp"
#include "tools/bench/sparse/generated.hpp"
#include "tools/command/arguments.hpp"
#include "tools/command/exit_status.hpp"
#include "tools/command/numbers.hpp"
#include "tools/compile/compile.hpp"
#include "tools/compile/scan/scan.hpp"
#include "tools/doctor/doctor.hpp"
#include "tools/explain/explain.hpp"
#include "tools/model/model.hpp"
#include "tools/report/show.hpp"
#include "tools/run/run.hpp"
#include "tools/schedule/schedule.hpp"
#include "tools/tune/clock.hpp"
#include "tools/tune/tune.hpp"

namespace shunt::tools {
namespace {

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
    const std::string_view digits = setting_value(text);
    if (!digits.empty()) count = count_of_flag(flag, digits, least, most);
  };
  return command.add_option_function<std::string>(flag, store, fmt::format("{} (default: {})", help, count))
      ->type_name("N");
}

// Larger sizes overflow in a turn of repeated calls, and smaller ones would hide a wrong product.
CLI::Option* add_scalar(CLI::App& command, const char* flag, double& scalar, const char* help) {
  const auto store = [&scalar, flag](const std::string& text) {
    const std::string number(setting_value(text));
    if (number.empty()) return;
    char* end = nullptr;
    scalar = std::strtod(number.c_str(), &end);
    if (*end != 0 || !(scalar == 0 || (std::abs(scalar) >= 0.1 && std::abs(scalar) <= 1))) {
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

void add_run(CLI::App& app, std::function<int()>& action, char** program) {
  const auto flags = std::make_shared<Environment>();
  CLI::App* command = app.add_subcommand("run", "Run a program with Shunt as its BLAS and LAPACK");
  command->formatter(std::make_shared<RunFormatter>());
  command->footer(
      "Without --report or SHUNT_REPORT, a table of the program's calls goes to stderr.\n"
      "If nothing was intercepted, one line there says so.\n\n"
      "Examples:\n  shunt run -- csdp theta3.dat-s\n  shunt run --threads 4 --report run.json -- Rscript "
      "fit.R");
  add_setting_flags(*command, *flags);
  command->callback([&action, flags, program] {
    if (*program == nullptr) throw UsageError("name a program, as in: shunt run -- csdp theta3.dat-s");
    action = [=] { return run(*flags, program); };
  });
}

void add_doctor(CLI::App& app, std::function<int()>& action) {
  const auto options = std::make_shared<DoctorOptions>();
  CLI::App& command = *app.add_subcommand(
      "doctor", "Check the installation and the machine, and whether a program can be intercepted");
  command.footer(
      "The program is not run. The status is 1 if it cannot be intercepted, or if something is broken.\n\n"
      "Examples:\n  shunt doctor\n  shunt doctor ./solver\n  shunt doctor --backends mkl=$CONDA_PREFIX csdp");
  command.callback([&action, options] { action = [=] { return doctor(*options); }; });
  command
      .add_option_function<std::string>(
          "PROGRAM", [options](const std::string& name) { options->program = name; },
          "A path, or a name in PATH")
      ->type_name("");
  add_setting_flags(command, options->settings,
                    {"--policy", "--backends", "--host", "--threads", "--cache", "--gpu-memory"});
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
                          ->check([](const std::string& path) { return path.empty() ? "name a file" : ""; })
                          ->excludes(csv, diff);
  command.add_flag("--separate", options->separate, "One table for each file, with nothing merged")
      ->excludes(diff, csv, html);
  command.callback([&action, options, rows, all] {
    options->most_rows = all->count() > 0 ? SIZE_MAX : *rows;
    action = [=] { return show_reports(*options); };
  });
}

void add_bench(CLI::App& app, std::function<int()>& action) {
  const auto shared = std::make_shared<BenchOptions>();
  BenchOptions& options = *shared;
  CLI::App* command =
      app.add_subcommand("bench", "Race Shunt against other libraries, and check their results");
  command->footer(
      "Examples:\n  shunt bench\n  shunt bench --against openblas,mkl=$CONDA_PREFIX/lib --routine '?gemm' "
      "shapes.txt\n  shunt bench --overhead\n  shunt bench --sparse --parts formats,spmv matrix.mtx "
      "stencil3d:500k\n  shunt bench --programs --against openblas,mkl --only 'psi4*,torch*'");
  CLI::Option* lists = command
                           ->add_option("LIST", options.lists,
                                        "Files of \"routine flags m n k\" lines (default: Shunt's own), the "
                                        "matrices of --sparse, or the folders of --programs")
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
  add_count(*command, "--rounds", options.pace.rounds, 1, 1000,
            "Turns of each contestant at each shape or program");
  CLI::Option* turn = add_count(*command, "--turn-ms", options.pace.turn_ms, 1, 10'000,
                                "Milliseconds of timed calls in a turn");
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
  CLI::Option* programs =
      command
          ->add_flag("--programs", options.programs,
                     "Race whole programs, from folders that have a workloads.json (default: Shunt's own)")
          ->excludes(routines, turn, pad, alpha, beta, ceiling, chart, deferred, batches, sparse);
  command->add_option("--only", options.only, "Only these programs, with commas; * and ? match")
      ->type_name("NAMES")
      ->allow_extra_args(false)
      ->needs(programs);
  add_count(*command, "--timeout", options.timeout_s, 1, 86'400, "Seconds that one run of a program may take")
      ->needs(programs);
  command
      ->add_option(
          "--parts", options.parts,
          "With commas. Of --sparse: formats, spmv or spgemm. Of --programs: time or algebra (default: all)")
      ->type_name("NAMES")
      ->allow_extra_args(false);
  add_count(*command, "--most-work", options.most_work_millions, 1, 2000,
            "Skip an SpGEMM of more than this many million multiplications")
      ->needs(sparse);
  CLI::Option* overhead =
      command
          ->add_flag("--overhead", options.overhead, "Measure what Shunt adds to a call, a start and memory")
          ->excludes(lists)
          ->excludes(routines, pad, alpha, beta, ceiling, chart, deferred, batches, sparse, programs);
  add_setting_flags(*command, options.settings);
  command->get_option("--report")->excludes(deferred, batches, programs, overhead);
  command->callback([&action, shared] { action = [=] { return bench(*shared); }; });
}

CLI::App& add_step_of(CLI::App& command, const char* name, const char* help, const char* example) {
  return *command.add_subcommand(name, help)
              ->footer(fmt::format("Example:\n  shunt {} {} {}", command.get_name(), name, example));
}

void add_schedule(CLI::App& app, std::function<int()>& action) {
  CLI::App* command = app.add_subcommand("schedule", "Measure, train and race the scheduler of task graphs");
  command->require_subcommand(0, 1);
  command->footer(
      "Examples:\n  shunt schedule bench\n  shunt schedule measure > runs.txt\n  shunt schedule train "
      "runs.txt > "
      "weights.inc");
  const auto add_step = [&](const char* name, const char* help, const char* example,
                            int (*step)(const ScheduleOptions&), const ScheduleOptions& defaults) {
    const auto options = std::make_shared<ScheduleOptions>(defaults);
    CLI::App& sub = add_step_of(*command, name, help, example);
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
  add_step("measure", "Time task graphs in both modes, and print the runs", "--graphs 200 > runs.txt",
           measure_graphs, {.graphs = 1200});
  add_step("train", "Train the network that picks the mode, and print its weights", "runs.txt > weights.inc",
           train_network, {.simulated = 4000});
  add_step("bench", "Race the scheduler against oneTBB and OpenMP, and judge the network", "--graphs 50",
           bench_scheduler, {.graphs = 330, .simulated = 1100});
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
    if (!setting_value(text).empty()) budget_s = parse_budget(text);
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
  const auto add_step = [&](const char* name, const char* help, const char* example,
                            int (*step)(const ModelOptions&)) -> CLI::App& {
    return *add_step_of(command, name, help, example).callback([&action, step, options] {
      action = [=] { return step(*options); };
    });
  };
  CLI::App& measure = add_step("measure", "Time the plans of random shapes, and print the times",
                               "--seconds 60 > times.txt", measure_plans);
  CLI::App& train =
      add_step("train", "Train a model, and print its file", "times.txt > default.model", train_model);
  CLI::App& compare = add_step("compare", "Mark several families of model on shapes that they have not seen",
                               "times.txt", compare_families);
  CLI::App& race =
      add_step("bench", "Race `static` and `auto` against the best plan", "--shapes 20", bench_policies);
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

// These are only listed: `compile_if_asked` takes the compilers, with their arguments untouched, and
// `divide_arguments` takes `help`.
void add_listed_commands(CLI::App& app) {
  for (const Compiler& compiler : compilers)
    app.add_subcommand(compiler.command,
                       fmt::format("Compile {}, and hand its linear algebra to Shunt", compiler.language));
  app.add_subcommand("help", "Describe a command")
      ->footer("Examples:\n  shunt help run\n  shunt help model train")
      ->add_option("COMMAND", "A command, and one of its steps")
      ->type_name("");
}

// The words must lead to a command or step that does something, unless a flag comes first.
void require_command(CLI::App& app, std::span<const std::string> words) {
  std::vector<std::string> names;
  for (const CLI::App* each : app.get_subcommands({})) names.push_back(each->get_name());
  const std::string word = words.empty() ? "" : words.front();
  if (names.empty() || word.starts_with('-')) return;
  require_one_of(names, app.get_parent() == nullptr ? "command" : "step", word);
  require_command(*app.get_subcommand(word), words.subspan(1));
}

int dispatch(int argc, char** argv) {
  CLI::App app("Shunt runs each BLAS and LAPACK call by the plan that is fastest for its shape.", "shunt");
  app.set_version_flag("--version", "shunt " SHUNT_VERSION);
  app.require_subcommand(0, 1);
  app.footer(
      "Examples:\n  shunt run -- csdp theta3.dat-s\n  shunt doctor csdp\n  shunt report run.json\n  shunt "
      "bench --against "
      "openblas,blis\n\n`shunt COMMAND --help` describes a command.");
  const Arguments arguments = divide_arguments(argc, argv);
  // The command or step that is named sets it.
  std::function<int()> action;
  add_run(app, action, arguments.rest);
  add_doctor(app, action);
  add_report(app, action);
  add_explain(app, action);
  add_tune(app, action);
  add_bench(app, action);
  add_schedule(app, action);
  add_model(app, action);
  add_scan(app, action, Words(arguments.rest, argv + argc));
  add_listed_commands(app);

  require_command(app, arguments.own);
  try {
    app.parse(Words(arguments.own.rbegin(), arguments.own.rend()));
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw UsageError("{} (see --help)", error.what());
  }
  if (!action) throw UsageError("name a command, and its step if it has any, before any `--` (see --help)");
  return action();
}

}  // namespace
}  // namespace shunt::tools

int main(int argc, char** argv) {
  using namespace shunt::tools;
  return exit_status_of([&] {
    compile_if_asked(argc, argv);
    return dispatch(argc, argv);
  });
}
