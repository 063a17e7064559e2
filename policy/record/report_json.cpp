#include <nlohmann/json.hpp>

#include "policy/record/report.hpp"

namespace shunt {
namespace {

using Json = nlohmann::ordered_json;

// A program's name need not be UTF-8.
std::string dump(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

Json to_json(const ReportRow& row) {
  Json plans = Json::array();
  for (const PlanUse& use : row.plans) {
    Json& plan =
        plans.emplace_back(Json{{"backend", use.backend}, {"threads", use.threads}, {"calls", use.calls}});
    if (!use.algorithm.empty()) plan["algorithm"] = use.algorithm;
  }
  Json json{{"routine", row.routine}, {"flags", row.flags},     {"m", row.shape.m},
            {"n", row.shape.n},       {"k", row.shape.k},       {"nested", row.nested},
            {"calls", row.calls},     {"seconds", row.seconds}, {"plans", std::move(plans)}};
  if (row.nonzeros != not_sparse) json["nonzeros"] = row.nonzeros;
  if (row.merged) json["merged"] = true;
  if (row.site) {
    json["site"] = {{"file", row.site->file}, {"line", row.site->line}, {"function", row.site->function}};
    if (!row.site->loop_operator.empty()) json["site"]["operator"] = row.site->loop_operator;
  }
  if (row.flops > 0) json["flops"] = row.flops;
  return json;
}

}  // namespace

bool write_json(const Report& report, std::FILE* file) {
  Json summary{{"format", report_format},
               {"run", report.run},
               {"program", report.program},
               {"pid", report.pid},
               {"wall_seconds", report.wall_seconds}};
  if (report.threads > 0) summary.update({{"threads", report.threads}, {"host", report.host}});
  if (report.checked_calls > 0)
    summary.update({{"checked_calls", report.checked_calls}, {"retired", report.retired}});
  std::string head = dump(summary);
  head.back() = ',';
  std::fprintf(file, "%s\"rows\":[", head.c_str());
  const char* separator = "\n";
  for (const ReportRow& row : report.rows) {
    std::fprintf(file, "%s%s", separator, dump(to_json(row)).c_str());
    separator = ",\n";
  }
  std::fputs("\n]}\n", file);
  return std::fflush(file) == 0 && std::ferror(file) == 0;
}

}  // namespace shunt
