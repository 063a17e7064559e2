#include "tools/report/sites/call_sites.hpp"

#include <fmt/format.h>

#include <set>

#include "policy/record/figures.hpp"
#include "policy/record/report_table.hpp"
#include "tools/report/sites/blame.hpp"

namespace shunt::tools {
namespace {

// Opens each module, and looks up each address, once.
class FrameNamer {
 public:
  explicit FrameNamer(const MergedRun& run) : run_(run) {}

  // With the inlined ones.
  std::vector<const NamedFrame*> frames_of(const CallStack& stack) {
    std::vector<const NamedFrame*> frames;
    for (const StackFrame& address : stack.frames) {
      for (const NamedFrame& frame : frames_at(address)) frames.push_back(&frame);
    }
    return frames;
  }

  std::string file_name(int module) const {
    return module < 0 ? "generated code" : path_of(module).substr(path_of(module).rfind('/') + 1);
  }

  ModuleSymbols& symbols(int module) {
    return modules_.try_emplace(module, run_.report.modules[module], run_.written).first->second;
  }

 private:
  const std::string& path_of(int module) const { return run_.report.modules[module].path; }

  const std::vector<NamedFrame>& frames_at(const StackFrame& address) {
    std::vector<NamedFrame>& frames = known_[{address.module, address.offset}];
    if (!frames.empty()) return frames;
    if (address.module < 0) return frames = {{address, {}}};
    for (const SourcePlace& place : symbols(address.module).places_of_call(address.offset))
      frames.push_back({address, place, owner_of(path_of(address.module), place)});
    return frames;
  }

  const MergedRun& run_;
  std::map<int, ModuleSymbols> modules_;
  std::map<std::pair<int, uint64_t>, std::vector<NamedFrame>> known_;
};

struct ChargedSite {
  std::string function, where;
  double seconds = 0;
  std::map<std::string, double> routines{}, through{};
  std::set<int> without_lines{};  // modules
};

void charge(const CallStack& stack, FrameNamer& namer,
            std::map<std::pair<std::string, std::string>, ChargedSite>& sites) {
  const std::vector<const NamedFrame*> frames = namer.frames_of(stack);
  const size_t charged = frames.empty() ? 0 : frame_to_charge(frames);
  std::string function;
  std::string where = "not sampled";
  if (!frames.empty()) {
    const auto& [address, place, owner] = *frames[charged];
    function = place.function;
    where = place.line > 0 ? fmt::format("{}:{}", place.file, place.line)
                           : fmt::format("{}+{:#x}", namer.file_name(address.module), address.offset);
  }
  ChargedSite& site = sites.try_emplace({function, where}, ChargedSite{function, where}).first->second;
  site.seconds += stack.seconds;
  site.routines[stack.routine] += stack.seconds;
  if (charged > 0) {
    const NamedFrame& callee = *frames[charged - 1];
    site.through[callee.place.function.empty() ? namer.file_name(callee.address.module)
                                               : callee.place.function] += stack.seconds;
  }
  // A file of the user's that was passed over for want of lines deserves a note too.
  for (size_t i = 0; i < frames.size() && i <= charged; ++i) {
    const auto& [address, place, owner] = *frames[i];
    if (address.module >= 0 && place.line <= 0 && (i == charged || owner == CodeOwner::user))
      site.without_lines.insert(address.module);
  }
}

const char* why_no_lines(ModuleSymbols::State state) {
  switch (state) {
    case ModuleSymbols::State::missing: return "Missing on this machine, so not named";
    case ModuleSymbols::State::not_a_program: return "Not readable as a program or library, so not named";
    case ModuleSymbols::State::changed: return "Changed since the run, so not named";
    default: return "Stripped or built without -g, so without lines";
  }
}

}  // namespace

display::TextTable call_site_table(const MergedRun& run, size_t most_rows) {
  using namespace display;
  FrameNamer namer(run);
  std::map<std::pair<std::string, std::string>, ChargedSite> by_place;
  for (const CallStack& stack : run.report.stacks) charge(stack, namer, by_place);
  std::vector<const ChargedSite*> sites;
  double all_seconds = 0;
  for (const auto& [place, site] : by_place) {
    sites.push_back(&site);
    all_seconds += site.seconds;
  }
  std::ranges::stable_sort(sites, std::greater{}, &ChargedSite::seconds);

  TextTable table{
      {{"call site"}, {"function"}, numbers("seconds"), numbers("share"), {"routines"}, {"through"}}};
  sites.resize(table.limit(sites.size(), most_rows, "cheaper call site"));
  const auto room = [&](size_t width) { return most_rows == everything ? everything : width; };
  std::map<std::string, std::set<std::string>> troubles;
  for (const ChargedSite* site : sites) {
    std::vector<std::string> through = costliest_first(site->through);
    for (std::string& name : through) name = shortened(name, room(28));
    table.rows.push_back({shortened(site->where, room(60)), shortened(site->function, room(32)),
                          decimal(site->seconds, 6), percent(ratio(site->seconds, all_seconds)),
                          listed(costliest_first(site->routines), room(16)), listed(through, room(28))});
    for (const int module : site->without_lines)
      troubles[why_no_lines(namer.symbols(module).state())].insert(namer.file_name(module));
  }
  for (const auto& [trouble, files] : troubles)
    table.notes.push_back(fmt::format("{}: {}", trouble, fmt::join(files, ", ")));
  // The first release, which gave no version, sampled none.
  if (run.report.stacks.empty() && !run.report.version.empty() && !run.report.rows.empty())
    table.notes.emplace_back("No call sites were sampled. That needs libunwind.so.8 where the program runs.");
  table.drop_empty_columns();
  return table;
}

}  // namespace shunt::tools
