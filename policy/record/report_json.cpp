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
    plan["seconds"] = use.seconds;
    if (!use.why.empty()) plan["why"] = use.why;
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
  if (row.bytes > 0) json["bytes"] = row.bytes;
  for (const ParentUse& use : row.parents) json["parents"][use.routine] = use.seconds;
  if (row.host) json.update({{"host_seconds", row.host->seconds}, {"host_measured", row.host->is_measured}});
  return json;
}

Json to_json(const CallStack& stack) {
  Json frames = Json::array();
  for (const StackFrame& frame : stack.frames) frames.push_back({frame.module, frame.offset});
  return {{"routine", stack.routine}, {"seconds", stack.seconds}, {"frames", std::move(frames)}};
}

Json to_json(const StackModule& module) { return {{"path", module.path}, {"build_id", module.build_id}}; }

Json to_json(const LibraryUse& library) {
  return {{"role", library.role}, {"path", library.path}, {"version", library.version}};
}

Json summary_of(const Report& report) {
  Json json{{"format", report_format},
            {"run", report.run},
            {"program", report.program},
            {"pid", report.pid},
            {"wall_seconds", report.wall_seconds}};
  if (report.threads > 0) json.update({{"threads", report.threads}, {"host", report.host}});
  if (report.checked_calls > 0)
    json.update({{"checked_calls", report.checked_calls}, {"retired", report.retired}});
  if (!report.version.empty()) json["version"] = report.version;
  if (!report.policy.empty()) json["policy"] = report.policy;
  if (report.is_snapshot) json["snapshot"] = true;
  if (report.rank) json["rank"] = *report.rank;
  if (report.cpu_seconds) json["cpu_seconds"] = *report.cpu_seconds;
  if (report.own_seconds) json["own_seconds"] = *report.own_seconds;
  if (report.calling_threads > 0) json["calling_threads"] = report.calling_threads;
  if (report.busiest_thread_seconds) json["busiest_thread_seconds"] = *report.busiest_thread_seconds;
  if (const auto& machine = report.machine) {
    json["machine"] = {{"name", machine->name},
                       {"processor", machine->processor},
                       {"gflops", machine->gflops},
                       {"gigabytes_per_second", machine->gigabytes_per_second}};
  }
  return json;
}

template <class Item>
void write_list(const char* key, const std::vector<Item>& items, std::FILE* file) {
  std::fprintf(file, ",\"%s\":[", key);
  const char* separator = "\n";
  for (const Item& item : items) {
    std::fprintf(file, "%s%s", separator, dump(to_json(item)).c_str());
    separator = ",\n";
  }
  std::fputs("\n]", file);
}

}  // namespace

bool write_json(const Report& report, std::FILE* file) {
  std::string head = dump(summary_of(report));
  head.pop_back();
  std::fputs(head.c_str(), file);
  write_list("rows", report.rows, file);
  if (!report.libraries.empty()) write_list("libraries", report.libraries, file);
  if (!report.stacks.empty()) {
    write_list("modules", report.modules, file);
    write_list("stacks", report.stacks, file);
  }
  std::fputs("}\n", file);
  return std::fflush(file) == 0 && std::ferror(file) == 0;
}

}  // namespace shunt
