#include "tools/report/page/page.hpp"

#include <nlohmann/json.hpp>

#include "backends/system/text.hpp"
#include "policy/record/report_table.hpp"
#include "tools/command/output.hpp"
#include "tools/report/balance.hpp"
#include "tools/report/sites/call_sites.hpp"

asm(R"(
  .pushsection .rodata
  .local shunt_page_html, shunt_page_css, shunt_page_script
shunt_page_html:
  .incbin "tools/report/page/page.html"
  .byte 0
shunt_page_css:
  .incbin "tools/report/page/page.css"
  .byte 0
shunt_page_script:
  .incbin "tools/report/page/elements.js"
  .incbin "tools/report/page/table.js"
  .incbin "tools/report/page/map.js"
  .incbin "tools/report/page/roofline.js"
  .incbin "tools/report/page/balance.js"
  .incbin "tools/report/page/page.js"
  .byte 0
  .popsection
)");
extern "C" [[gnu::visibility("hidden")]] const char shunt_page_html[], shunt_page_css[], shunt_page_script[];

namespace shunt::tools {
namespace {

using Json = nlohmann::json;

Json table_data(const display::TextTable& table) {
  Json columns = Json::array();
  for (const auto& [name, is_number] : table.columns)
    columns.push_back({{"name", name}, {"isNumber", is_number}});
  return {{"columns", std::move(columns)}, {"rows", table.rows}, {"notes", table.notes}};
}

// The precision is the first letter, but for such names as isamax, mkl_sparse_s_mv and cs_di_gaxpy.
bool is_in_single_precision(std::string_view routine) {
  for (const std::string_view family : {"cs_", "cholmod_", "shunt_"}) {
    if (routine.starts_with(family)) return false;
  }
  for (const std::string_view prefix : {"mkl_sparse_", "mkl_cspblas_", "mkl_", "i"}) {
    if (routine.starts_with(prefix)) routine.remove_prefix(prefix.size());
  }
  return routine.starts_with('s') || routine.starts_with('c');
}

// What the charts need. The plan is the one that took most time; old reports know only its calls.
Json shape_data(const ReportRow& row) {
  const auto weight = [](const PlanUse& use) { return std::pair(use.seconds, use.calls); };
  const PlanUse plan = row.plans.empty() ? PlanUse{"unknown", ""} : std::ranges::max(row.plans, {}, weight);
  std::string sizes = std::to_string(row.shape.m);
  if (row.shape.n != 0) sizes += fmt::format("×{}", row.shape.n);
  if (row.shape.k != 0) sizes += fmt::format("×{}", row.shape.k);
  return {{"routine", row.routine},
          {"size", fmt::format("{}{}{}", row.flags.empty() ? "" : row.flags + " ", row.merged ? "up to " : "",
                               sizes)},
          {"nested", row.nested},
          {"calls", row.calls},
          {"seconds", row.seconds},
          {"flops", row.flops},
          {"bytes", row.bytes},
          {"plan", describe(plan)},
          {"threads", plan.threads},
          {"single", is_in_single_precision(row.routine)}};
}

Json page_data(const MergedRun& run) {
  using namespace display;
  const Report& report = run.report;
  Json data{{"program", report.program},
            {"headline", headline(report, run.totals)},
            {"verdict", verdict_of_run(run)},
            {"share", run.totals.share()},
            {"threads", report.threads},
            {"shapes", Json::array()},
            {"processes", Json::array()},
            {"tables",
             {{"processes", table_data(process_table(run, everything))},
              {"routines", table_data(routine_table(report, everything))},
              {"shapes", table_data(shape_table(report, everything))},
              {"sites", table_data(call_site_table(run, everything))},
              {"libraries", table_data(library_table(report))}}}};
  if (report.machine)
    data["core"] = {{"gflops", report.machine->gflops}, {"bandwidth", report.machine->gigabytes_per_second}};
  for (const ReportRow& row : report.rows) data["shapes"].push_back(shape_data(row));
  for (const ProcessSummary& process : run.processes) {
    data["processes"].push_back({{"name", process_name(process)},
                                 {"algebra", process.totals.algebra},
                                 {"wall", process.totals.wall}});
  }
  return data;
}

// With no "<" in it, no name can end its element or open a comment.
std::string as_script_text(const Json& data) {
  std::string text;
  for (const char c : data.dump(-1, ' ', false, Json::error_handler_t::replace)) {
    if (c == '<') {
      text += "\\u003c";
    } else {
      text += c;
    }
  }
  return text;
}

// In `--html rank-*.json`, the first report stands where the page's name was forgotten.
void require_no_report_at(const std::string& path, const std::vector<std::string>& inputs) {
  std::error_code ignored;
  const auto is_same = [&](const std::string& input) {
    return std::filesystem::equivalent(input, path, ignored);
  };
  if (std::ranges::any_of(inputs, is_same) ||
      (lower_case(path).ends_with(".json") && std::filesystem::exists(path, ignored))) {
    throw UsageError("--html would overwrite {}: name the page first, as in --html run.html", path);
  }
}

}  // namespace

void write_page(const MergedRun& run, const std::string& path, const std::vector<std::string>& inputs) {
  require_no_report_at(path, inputs);
  const std::string page =
      fmt::format(fmt::runtime(static_cast<const char*>(shunt_page_html)), fmt::arg("style", +shunt_page_css),
                  fmt::arg("script", +shunt_page_script), fmt::arg("data", as_script_text(page_data(run))));
  save_as(path, writer_of(page));
}

}  // namespace shunt::tools
