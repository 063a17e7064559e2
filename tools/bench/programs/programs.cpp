#include "tools/bench/programs/programs.hpp"

#include "backends/registry.hpp"
#include "tools/bench/picking.hpp"
#include "tools/bench/programs/tables.hpp"
#include "tools/bench/progress.hpp"
#include "tools/launch/layout.hpp"

namespace shunt::tools::programs {
namespace {

struct Listed {
  size_t list;
  Workload workload;
};

std::vector<Listed> chosen_programs(const std::vector<std::string>& lists, const BenchOptions& options) {
  std::vector<Listed> programs;
  for (size_t list = 0; list < lists.size(); ++list) {
    for (Workload& workload : read_workloads(lists[list])) programs.push_back({list, std::move(workload)});
  }
  keep_named(
      programs, [](const Listed& program) { return program.workload.name; }, options.only, "--only",
      "no program of the list");
  return programs;
}

// As a program that is linked to libblas.so.3 gets the library. Preloading the system's own choice would
// start its threads in every shell and launcher too.
Way way_of(const Contestant& contestant) {
  Way way{contestant.name, contestant.environment};
  std::string& preload = way.environment.try_emplace("LD_PRELOAD", inherited("LD_PRELOAD")).first->second;
  for (const std::filesystem::path library : contestant.libraries) {
    std::error_code ignored;
    const bool is_linked = library.filename() == "libblas.so.3" || library.filename() == "liblapack.so.3";
    if (is_linked && equivalent(library, SHUNT_SYSTEM_LIBDIR / library.filename(), ignored)) continue;
    if (library.string().find_first_of(" :$") != std::string::npos) {
      throw Failure(
          "cannot preload {}, whose path has a blank, a colon or a $: link to its folder from another",
          library.string());
    }
    preload += (preload.empty() ? "" : ":") + library.string();
  }
  return way;
}

Way recording(const Contestant& shunt, std::string name) {
  return {std::move(name), way_of(shunt).environment, true};
}

// MKL is a peer here, and an inherited cache would not be that of a first run.
Environment settings_for_programs(const Environment& flags) {
  Environment settings = shunt_settings(flags);
  if (!flags.contains("SHUNT_CACHE") || settings["SHUNT_CACHE"].empty()) settings.erase("SHUNT_CACHE");
  if (settings["SHUNT_BACKENDS"].empty()) {
    std::vector<std::string_view> names = backend_names();
    std::erase(names, "mkl");
    settings["SHUNT_BACKENDS"] = fmt::format("{}", fmt::join(names, ","));
    settings.try_emplace("SHUNT_LOG", "error");  // or each that is missing would get a line
  }
  return settings;
}

class ProgramRace {
 public:
  explicit ProgramRace(const BenchOptions& options) : options_(options) {
    std::vector<std::string_view> parts{"time", "algebra"};
    keep_named(parts, std::identity(), options.parts, "--parts", "neither time nor algebra");
    const std::vector<Contestant> peers = find_peers(options.peers);
    // The loader passes over a preload that it cannot load. A worker says so.
    for (const Contestant& peer : peers) Process(peer).finish();

    Contestant shunt = shunt_over(peers.front(), settings_for_programs(options.settings));
    warm_ups_ = {{way_of(peers.front())}, {recording(shunt, "shunt")}};
    if (parts.front() == "time") {
      blank_.timed.push_back({way_of(shunt)});
      for (const Contestant& peer : peers) blank_.timed.push_back({way_of(peer)});
      warm_ups_.insert(warm_ups_.end(), blank_.timed.begin() + 2, blank_.timed.end());
    }
    if (parts.back() == "algebra") {
      blank_.recorded.push_back({recording(shunt, "shunt with a report")});
      shunt.environment["SHUNT_POLICY"] = "host";
      blank_.recorded.push_back({recording(shunt, "shunt with the policy host")});
    }
  }

  void introduce() const {
    fmt::print(
        "Medians of {} runs, each {}. Shunt's host is {}.\n"
        "A ratio is the other's time over Shunt's: above 1, Shunt is faster.\n",
        options_.pace.rounds,
        warm_ups_[1].way.environment.contains("SHUNT_CACHE") ? "with the given cache"
                                                             : "with nothing learned",
        warm_ups_[0].way.name);
  }

  // Nothing if the program is skipped.
  std::optional<Heat> run(const Workload& workload) {
    Heat heat = blank_;
    heat.name = workload.name;
    if (!warm_up(workload, heat)) return std::nullopt;
    std::vector<Entry*> entries;
    for (std::vector<Entry>* part : {&heat.timed, &heat.recorded}) {
      for (Entry& entry : *part) entries.push_back(&entry);
    }
    for (int round = 0; round < options_.pace.rounds; ++round) {
      show_progress(fmt::format("{}, round {}/{}", workload.name, round + 1, options_.pace.rounds));
      for (Entry* entry : entries) take_turn(workload, *entry);
      std::ranges::rotate(entries, entries.begin() + 1);
    }
    show_progress("");
    return heat;
  }

  bool has_failed() const { return has_failed_; }

 private:
  // It fills the page cache. Shunt's run has a report, which shows that it takes the calls. False if packages
  // are missing.
  bool warm_up(const Workload& workload, Heat& heat) {
    show_progress(workload.name + ", warm-up");
    std::vector<Entry> warm_ups = warm_ups_;
    Entry& host = warm_ups.front();
    host.run(workload, options_.timeout_s);
    if (const auto missing = host.fault.empty() ? std::vector<std::string>{} : missing_packages(workload);
        !missing.empty()) {
      fmt::print("\nSkipped {}: it needs {}.\n", workload.name,
                 printable(fmt::to_string(fmt::join(missing, ", "))));
      return false;
    }
    note_fault(workload, host);
    for (size_t i = 1; i < warm_ups.size(); ++i) take_turn(workload, warm_ups[i]);
    for (const Entry& warmed : warm_ups) {
      for (Entry& entry : heat.timed) {
        if (entry.way.name == warmed.way.name) entry.fault = warmed.fault;
      }
    }
    return true;
  }

  void take_turn(const Workload& workload, Entry& entry) {
    if (!entry.fault.empty()) return;
    entry.run(workload, options_.timeout_s);
    note_fault(workload, entry);
  }

  void note_fault(const Workload& workload, const Entry& entry) {
    if (entry.fault.empty()) return;
    has_failed_ = true;
    show_progress("");
    complain(fmt::format("{}, {}: {}", entry.way.name, workload.name, entry.fault));
  }

  const BenchOptions& options_;
  std::vector<Entry> warm_ups_;  // the host, Shunt, and the other peers
  Heat blank_;
  bool has_failed_ = false;
};

}  // namespace

int race_programs(const BenchOptions& options) {
  std::vector<std::string> lists = options.lists;
  if (lists.empty()) lists.push_back(installed_file("share/shunt/programs"));
  const std::vector<Listed> programs = chosen_programs(lists, options);
  ProgramRace race(options);
  race.introduce();
  bool has_run = false;
  for (size_t list = 0; list < lists.size(); ++list) {
    std::vector<Heat> heats;
    for (const Listed& program : programs) {
      if (program.list != list) continue;
      std::fflush(stdout);
      if (std::optional<Heat> heat = race.run(program.workload)) heats.push_back(std::move(*heat));
    }
    if (heats.empty()) continue;
    fmt::print("\n{}:\n{}", printable(lists[list]), format_heats(heats));
    has_run = true;
  }
  if (!has_run) throw Failure("every program was skipped, so nothing was measured");
  return race.has_failed() ? failure_status : 0;
}

}  // namespace shunt::tools::programs
