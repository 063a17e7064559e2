#include "tools/report/diff.hpp"

#include <fmt/format.h>

#include <cmath>

#include "policy/record/figures.hpp"
#include "policy/record/report_table.hpp"
#include "tools/report/csv.hpp"

namespace shunt::tools {
namespace {

struct TotalPair {
  const char* name;
  std::optional<double> a, b;

  std::optional<double> change() const { return a && b ? std::optional(*b - *a) : std::nullopt; }
};

std::vector<TotalPair> total_pairs(const display::Totals& a, const display::Totals& b) {
  return {{"wall", a.longest_wall, b.longest_wall},
          {"CPU", a.cpu, b.cpu},
          {"linear algebra", a.algebra, b.algebra},
          {"Shunt's own cost", a.own, b.own}};
}

// One routine or shape, which at least one of the runs has.
struct RowPair {
  std::optional<ReportRow> a, b;

  const ReportRow& either() const { return a ? *a : *b; }
  double change() const { return (b ? b->seconds : 0) - (a ? a->seconds : 0); }
};

enum class Grain { routine, shape };

// Sites are passed over, since lines move between builds.
std::vector<RowPair> row_pairs(const Report& a, const Report& b, Grain grain) {
  std::map<ShapeIdentity, RowPair> by_identity;
  for (const auto& [report, side] : {std::pair(&a, &RowPair::a), std::pair(&b, &RowPair::b)}) {
    for (ReportRow row : report->rows) {
      if (grain == Grain::routine)
        row = {row.routine, "", {}, row.nested, false, row.calls, row.seconds, row.plans};
      std::optional<ReportRow>& sum = by_identity[identity_of(row)].*side;
      if (sum) {
        absorb(*sum, row);
      } else {
        sum = std::move(row);
      }
    }
  }
  std::vector<RowPair> pairs;
  pairs.reserve(by_identity.size());
  for (auto& [identity, pair] : by_identity) pairs.push_back(std::move(pair));
  std::ranges::stable_sort(pairs, std::greater{},
                           [](const RowPair& pair) { return std::abs(pair.change()); });
  return pairs;
}

// The one that ran most calls, for whatever reasons.
std::string usual_plan(const std::optional<ReportRow>& row) {
  if (!row || row->plans.empty()) return "";
  std::map<std::string, double> calls;
  for (const PlanUse& use : row->plans) calls[describe(use)] += static_cast<double>(use.calls);
  return display::costliest_first(calls).front();
}

bool has_new_plan(const RowPair& pair) {
  return pair.a && pair.b && usual_plan(pair.a) != usual_plan(pair.b);
}

std::string with_sign(double change) {
  const std::string digits = display::decimal(change, 6);
  return (change > 0 ? "+" : "") + digits;
}

std::string remark_on(const RowPair& pair, Grain grain) {
  if (!pair.a || !pair.b) return pair.a ? "only in A" : "only in B";
  if (grain == Grain::routine) return "";
  return usual_plan(pair.a) + (has_new_plan(pair) ? " -> " + usual_plan(pair.b) : "");
}

display::TextTable pair_table(const std::vector<RowPair>& pairs, Grain grain, size_t most_rows) {
  using namespace display;
  const bool by_shape = grain == Grain::shape;
  TextTable table = table_by_shape(
      {numbers("seconds A"), numbers("seconds B"), numbers("change"), {by_shape ? "usual plan" : "note"}});
  const size_t count = table.limit(pairs.size(), most_rows, "smaller change");
  for (const RowPair& pair : std::span(pairs).first(count)) {
    const ReportRow& row = pair.either();
    const auto size = [&](int64_t value) { return by_shape ? std::to_string(value) : ""; };
    const auto seconds = [](const auto& side) { return side ? decimal(side->seconds, 6) : ""; };
    const bool calls_differ = pair.a && pair.b && pair.a->calls != pair.b->calls;
    table.rows.push_back(
        {(row.nested ? "> " : "") + row.routine + (row.merged ? " ~" : ""), row.flags, size(row.shape.m),
         size(row.shape.n), size(row.shape.k), row.nonzeros == not_sparse ? "" : size(row.nonzeros),
         std::to_string(row.calls) + (calls_differ ? fmt::format(" -> {}", pair.b->calls) : ""),
         seconds(pair.a), seconds(pair.b), with_sign(pair.change()), remark_on(pair, grain)});
  }
  table.drop_empty_columns();
  return table;
}

std::string introduce(const char* letter, const NamedRun& side) {
  const auto& [report, totals, processes, written] = side.run;
  std::vector<std::string> facts;
  if (!report.program.empty()) facts.push_back(report.program);
  if (!report.policy.empty()) facts.push_back("policy " + report.policy);
  if (processes.size() > 1) facts.push_back(display::counted(processes.size(), "process"));
  facts.push_back(display::counted(totals.calls, "call"));
  if (totals.snapshots > 0) facts.emplace_back("a snapshot of an unfinished run");
  return display::wrapped(fmt::format("{}: {} ({})", letter, side.name, display::listed(facts)), 0);
}

}  // namespace

std::string format_diff(const NamedRun& a, const NamedRun& b, size_t most_rows) {
  using namespace display;
  TextTable totals{{{"seconds"}, numbers("A"), numbers("B"), numbers("change"), {"B takes"}}};
  for (const TotalPair& pair : total_pairs(a.run.totals, b.run.totals)) {
    if (!pair.a && !pair.b) continue;
    const std::string times = pair.change() ? factor(ratio(*pair.b, *pair.a)) : "";
    totals.rows.push_back({pair.name, pair.a ? decimal(*pair.a, 6) : "", pair.b ? decimal(*pair.b, 6) : "",
                           pair.change() ? with_sign(*pair.change()) : "",
                           times.empty() ? "" : times + " as long"});
  }
  if (a.run.processes.size() > 1 || b.run.processes.size() > 1)
    totals.notes.emplace_back(
        "The wall time is the longest process's. Other times are summed over the processes.");

  const std::vector<RowPair> shapes = row_pairs(a.run.report, b.run.report, Grain::shape);
  TextTable by_shape = pair_table(shapes, Grain::shape, most_rows);
  by_shape.notes.push_back(
      fmt::format("Of {}, {} changed plan, {} only in A, and {} only in B.", counted(shapes.size(), "shape"),
                  std::ranges::count_if(shapes, has_new_plan),
                  std::ranges::count_if(shapes, [](const RowPair& pair) { return !pair.b; }),
                  std::ranges::count_if(shapes, [](const RowPair& pair) { return !pair.a; })));
  const std::vector<RowPair> routines = row_pairs(a.run.report, b.run.report, Grain::routine);
  return introduce("A", a) + introduce("B", b) + totals.text() +
         pair_table(routines, Grain::routine, minor_rows(most_rows)).text() + by_shape.text();
}

std::string format_diff_csv(const MergedRun& a, const MergedRun& b) {
  std::string csv =
      fmt::format("kind,{},calls_a,calls_b,seconds_a,seconds_b,change,plan_a,plan_b\r\n", shape_header);
  for (const TotalPair& pair : total_pairs(a.totals, b.totals)) {
    CsvRecord record;
    // It has no shape and no calls.
    record.text("total").text(pair.name).verbatim(",,,,,,,,");
    csv += record.number(pair.a).number(pair.b).number(pair.change()).text("").text("").line();
  }
  for (const Grain grain : {Grain::routine, Grain::shape}) {
    for (const RowPair& pair : row_pairs(a.report, b.report, grain)) {
      CsvRecord record;
      record.text(grain == Grain::routine ? "routine" : "shape").shape(pair.either());
      for (const auto* side : {&pair.a, &pair.b})
        record.verbatim(*side ? std::to_string((*side)->calls) : "");
      for (const auto* side : {&pair.a, &pair.b})
        record.number(*side ? std::optional((*side)->seconds) : std::nullopt);
      csv += record.number(pair.change()).text(usual_plan(pair.a)).text(usual_plan(pair.b)).line();
    }
  }
  return csv;
}

}  // namespace shunt::tools
