#include "tools/report/merge.hpp"

#include <map>
#include <set>

#include "policy/record/figures.hpp"
#include "policy/record/text_table.hpp"
#include "tools/command/failure.hpp"

namespace shunt::tools {
namespace {

// Real rows have a few dozen at most, and the search among them is linear.
constexpr size_t most_uses_in_row = 1024;

// The item of `items` with the same key as `item`. If there is none, `item` is added, and it is null.
template <class Item, class Key>
Item* match_or_add(std::vector<Item>& items, const Item& item, const Key& key_of) {
  for (Item& known : items) {
    if (key_of(known) == key_of(item)) return &known;
  }
  if (items.size() >= most_uses_in_row)
    throw Failure("one shape has more than the limit of {} plans or parents", most_uses_in_row);
  items.push_back(item);
  return nullptr;
}

class Merger {
 public:
  void add(Report report) {
    add_name(programs_, report.program);
    add_name(versions_, report.version);
    add_name(policies_, report.policy);
    add_name(hosts_, report.host);
    for (const std::string& plan : report.retired) add_name(sum_.retired, plan);
    sum_.checked_calls = display::sum_of_counts(sum_.checked_calls, report.checked_calls);
    sum_.threads = std::max(sum_.threads, report.threads);
    if (!sum_.machine) sum_.machine = report.machine;
    for (const LibraryUse& use : report.libraries) {
      if (libraries_.emplace(use.role, use.path, use.version).second) sum_.libraries.push_back(use);
    }
    for (ReportRow& row : report.rows) add_row(std::move(row));
    add_stacks(report);
  }

  Report finish() && {
    constexpr size_t room = 40;
    sum_.program = display::listed(programs_, room);
    sum_.version = display::listed(versions_, room);
    sum_.policy = display::listed(policies_, room);
    sum_.host = display::listed(hosts_, room);
    std::ranges::stable_sort(sum_.rows, std::greater{}, &ReportRow::seconds);
    return std::move(sum_);
  }

 private:
  void add_name(std::vector<std::string>& names, const std::string& name) {
    if (!name.empty() && names_.emplace(&names, name).second) names.push_back(name);
  }

  void add_row(ReportRow row) {
    const SourceSite site = row.site.value_or(SourceSite{});
    const auto [place, is_new] = rows_.try_emplace(
        {identity_of(row), site.file, site.line, site.function, site.loop_operator}, sum_.rows.size());
    if (is_new) {
      sum_.rows.push_back(std::move(row));
    } else {
      absorb(sum_.rows[place->second], row);
    }
  }

  // Each process numbers its modules in its own way.
  void add_stacks(Report& report) {
    std::vector<int> numbers;
    for (const StackModule& module : report.modules) {
      const auto [place, is_new] = modules_.try_emplace({module.path, module.build_id}, sum_.modules.size());
      if (is_new) sum_.modules.push_back(module);
      numbers.push_back(place->second);
    }
    for (CallStack& stack : report.stacks) {
      std::vector<std::pair<int, uint64_t>> frames;
      for (StackFrame& frame : stack.frames) {
        if (frame.module >= 0) frame.module = numbers[frame.module];
        frames.emplace_back(frame.module, frame.offset);
      }
      const auto [place, is_new] =
          stacks_.try_emplace({stack.routine, std::move(frames)}, sum_.stacks.size());
      if (is_new) {
        sum_.stacks.push_back(std::move(stack));
      } else {
        sum_.stacks[place->second].seconds += stack.seconds;
      }
    }
  }

  Report sum_;
  std::vector<std::string> programs_, versions_, policies_, hosts_;
  std::set<std::pair<const void*, std::string>> names_;  // each with the list that has it
  std::set<std::tuple<std::string, std::string, std::string>> libraries_;
  // These give places in `sum_`.
  std::map<std::tuple<ShapeIdentity, std::string, int, std::string, std::string>, size_t> rows_;
  std::map<std::pair<std::string, std::string>, int> modules_;
  std::map<std::pair<std::string, std::vector<std::pair<int, uint64_t>>>, size_t> stacks_;
};

}  // namespace

ShapeIdentity identity_of(const ReportRow& row) {
  return {row.routine, row.flags,    row.shape.m, row.shape.n,
          row.shape.k, row.nonzeros, row.nested,  row.merged};
}

void absorb(ReportRow& sum, const ReportRow& more) {
  if (sum.host || more.host) {
    const HostTime first = sum.host.value_or(HostTime{sum.seconds, true});
    const HostTime second = more.host.value_or(HostTime{more.seconds, true});
    sum.host = {first.seconds + second.seconds, first.is_measured && second.is_measured};
  }
  sum.calls = display::sum_of_counts(sum.calls, more.calls);
  sum.seconds += more.seconds;
  sum.flops = sum.flops > 0 && more.flops > 0 ? sum.flops + more.flops : 0;
  sum.bytes = sum.bytes > 0 && more.bytes > 0 ? sum.bytes + more.bytes : 0;
  const auto plan_key = [](const PlanUse& use) {
    return std::tie(use.backend, use.algorithm, use.threads, use.why);
  };
  for (const PlanUse& use : more.plans) {
    if (PlanUse* known = match_or_add(sum.plans, use, plan_key)) {
      known->calls = display::sum_of_counts(known->calls, use.calls);
      known->seconds += use.seconds;
    }
  }
  for (const ParentUse& use : more.parents) {
    if (ParentUse* known = match_or_add(sum.parents, use, std::mem_fn(&ParentUse::routine)))
      known->seconds += use.seconds;
  }
}

MergedRun merge_reports(std::vector<ReportSource> sources) {
  drop_repeated_processes(sources);
  MergedRun run;
  run.written = std::ranges::min_element(sources, {}, &ReportSource::written)->written;
  Merger merger;
  for (ReportSource& source : sources) {
    const Report& report = source.report;
    run.totals.add(report);
    run.processes.push_back({source.path, report.run, report.program,
                             report.machine ? report.machine->name : "", report.pid, report.rank,
                             display::Totals(report), source.written});
    merger.add(std::move(source.report));
  }
  run.report = std::move(merger).finish();
  std::ranges::stable_sort(run.processes, {}, [](const ProcessSummary& process) {
    return std::tie(process.rank, process.machine, process.pid);
  });
  return run;
}

}  // namespace shunt::tools
