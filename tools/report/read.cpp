#include "tools/report/read.hpp"

#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "backends/system/text.hpp"
#include "tools/command/failure.hpp"
#include "tools/command/input.hpp"

namespace shunt::tools {
namespace {

using Json = nlohmann::json;

// The largest report that Shunt writes is under 30 MiB, and under 50 MiB once it has been indented.
constexpr size_t most_mebibytes = 64;
// No run comes near these, and sums and quotients of them stay finite.
constexpr double most_seconds = 1e12;
constexpr double most_amount = 1e40;

Json parse(std::string_view text) {
  if (trimmed(text).empty()) throw Failure("the file is empty");
  if (!trimmed(text).starts_with('{')) throw Failure("not a Shunt report: it is not a JSON object");
  require_modest_json(text);
  try {
    return Json::parse(text);
  } catch (const Json::parse_error& error) {
    if (error.byte > text.size()) throw Failure("the file is cut short: its JSON does not end");
    const std::string_view before = text.substr(0, error.byte - 1);
    throw Failure("not valid JSON at line {}, near {}", std::ranges::count(before, '\n') + 1,
                  in_quotes(text.substr(before.size())));
  } catch (const Json::out_of_range&) {
    throw Failure("a number in the file is too large");
  }
}

// A JSON object, with the words that place it in a message.
class Object {
 public:
  static constexpr const char* top = "the report";

  Object(const Json& json, std::string place) : json_(json), place_(std::move(place)) {
    if (!json.is_object()) throw Failure("{} is not a JSON object", place_);
  }

  const std::string& place() const { return place_; }
  bool has(const char* key) const { return json_.contains(key) && !json_[key].is_null(); }
  std::string text(const char* key) const { return get(key, &Json::is_string, "a string"); }
  bool truth(const char* key) const { return get(key, &Json::is_boolean, "true or false"); }
  const Json& list(const char* key) const { return get(key, &Json::is_array, "a list"); }
  Object object(const char* key) const { return {json_[key], fmt::format("\"{}\" of {}", key, place_)}; }

  const Json& members() const { return json_; }

  // These take a missing key as empty, false or 0.
  std::string any_text(const char* key) const { return has(key) ? text(key) : ""; }
  bool any_truth(const char* key) const { return has(key) && truth(key); }
  double any_amount(const char* key) const { return has(key) ? amount(key, most_amount) : 0; }

  double seconds(const char* key) const { return amount(key, most_seconds); }
  std::optional<double> any_seconds(const char* key) const {
    return has(key) ? std::optional(seconds(key)) : std::nullopt;
  }

  // Gives `use` each object of a list. Its place is such as "plan 2 of row 7".
  template <class Use>
  void for_each(const char* key, std::string_view noun, const Use& use) const {
    size_t number = 0;
    for (const Json& item : list(key))
      use(Object(item, fmt::format("{} {}{}", noun, ++number, place_ == top ? "" : " of " + place_)));
  }

  // Tools that rewrite JSON may spell 5000 as 5000.0 or 5e3.
  template <class Integer>
  Integer whole(const char* key, Integer least = 0) const {
    const Json& json = get(key, &Json::is_number, "a whole number");
    const long double value = json;
    if (value != std::floor(value)) throw Failure("\"{}\" of {} is not a whole number", key, place_);
    if (value < least || value > std::numeric_limits<Integer>::max()) {
      throw Failure("\"{}\" of {} is out of range: {}", key, place_, json.dump());
    }
    return static_cast<Integer>(value);
  }

  // A call that the host refuses is recorded with the sizes that the program passed, negative ones too.
  int64_t size(const char* key) const { return whole(key, std::numeric_limits<int64_t>::min()); }

 private:
  double amount(const char* key, double most) const {
    const double value = get(key, &Json::is_number, "a number");
    if (value < 0) throw Failure("\"{}\" of {} is negative", key, place_);
    if (value > most) throw Failure("\"{}\" of {} is out of range: {}", key, place_, value);
    return value;
  }

  const Json& get(const char* key, bool (Json::*is_right_type)() const noexcept, const char* type) const {
    const auto found = json_.find(key);
    if (found == json_.end()) throw Failure("{} has no \"{}\"", place_, key);
    if (!(*found.*is_right_type)()) throw Failure("\"{}\" of {} is not {}", key, place_, type);
    return *found;
  }

  const Json& json_;
  std::string place_;
};

ReportRow read_row(const Object& json) {
  ReportRow row{.routine = json.text("routine"),
                .flags = json.text("flags"),
                .shape = {json.size("m"), json.size("n"), json.size("k")},
                .nested = json.truth("nested"),
                .merged = json.any_truth("merged"),
                .calls = json.whole<uint64_t>("calls"),
                .seconds = json.seconds("seconds"),
                .plans = {},
                .nonzeros = json.has("nonzeros") ? json.size("nonzeros") : not_sparse,
                .flops = json.any_amount("flops"),
                .bytes = json.any_amount("bytes")};
  if (json.has("site")) {
    const Object site = json.object("site");
    row.site = {site.text("file"), site.has("line") ? site.whole("line", 0) : 0, site.any_text("function"),
                site.any_text("operator")};
  }
  json.for_each("plans", "plan", [&](const Object& plan) {
    row.plans.push_back({.backend = plan.text("backend"),
                         .algorithm = plan.any_text("algorithm"),
                         .threads = plan.whole<int>("threads"),
                         .calls = plan.whole<uint64_t>("calls"),
                         .seconds = plan.any_seconds("seconds").value_or(0),
                         .why = plan.any_text("why")});
  });
  if (json.has("parents")) {
    const Object parents = json.object("parents");
    for (const auto& parent : parents.members().items())
      row.parents.push_back({parent.key(), parents.seconds(parent.key().c_str())});
  }
  if (json.has("host_seconds")) row.host = {json.seconds("host_seconds"), json.any_truth("host_measured")};
  return row;
}

CallStack read_stack(const Object& json, size_t modules) {
  CallStack stack{json.text("routine"), json.seconds("seconds"), {}};
  for (const Json& frame : json.list("frames")) {
    const auto is_within = [&](size_t i, long double least, long double end) {
      return frame[i].is_number() && frame[i].get<long double>() >= least &&
             frame[i].get<long double>() < end;
    };
    if (!frame.is_array() || frame.size() < 2 || !is_within(0, -1, modules) || !is_within(1, 0, 0x1p64L)) {
      throw Failure("frame {} of {} is not a module's number and an offset", stack.frames.size() + 1,
                    json.place());
    }
    stack.frames.push_back({frame[0].get<int>(), frame[1].get<uint64_t>()});
  }
  return stack;
}

// What reports of the first release lack.
void read_circumstances(const Object& json, Report& report) {
  report.version = json.any_text("version");
  report.policy = json.any_text("policy");
  report.is_snapshot = json.any_truth("snapshot");
  if (json.has("rank")) report.rank = json.whole("rank", 0);
  report.cpu_seconds = json.any_seconds("cpu_seconds");
  report.own_seconds = json.any_seconds("own_seconds");
  if (json.has("calling_threads")) report.calling_threads = json.whole("calling_threads", 0);
  report.busiest_thread_seconds = json.any_seconds("busiest_thread_seconds");
  if (json.has("machine")) {
    const Object machine = json.object("machine");
    report.machine = {machine.any_text("name"), machine.any_text("processor"), machine.any_amount("gflops"),
                      machine.any_amount("gigabytes_per_second")};
  }
  if (json.has("libraries")) {
    json.for_each("libraries", "library", [&](const Object& library) {
      report.libraries.push_back(
          {library.text("role"), library.any_text("path"), library.any_text("version")});
    });
  }
  if (json.has("modules")) {
    json.for_each("modules", "module", [&](const Object& module) {
      report.modules.push_back({module.text("path"), lower_case(module.any_text("build_id"))});
    });
  }
  if (json.has("stacks")) {
    json.for_each("stacks", "stack", [&](const Object& stack) {
      report.stacks.push_back(read_stack(stack, report.modules.size()));
    });
  }
}

Report read_document(const Json& document) {
  const Object json(document, Object::top);
  if (!json.has("format")) throw Failure("not a Shunt report: it has no \"format\"");
  const int format = json.whole("format", 1);
  if (format > report_format) {
    throw Failure("the report has format {}, and this Shunt reads up to format {}: use a newer Shunt", format,
                  report_format);
  }
  Report report;
  report.program = json.any_text("program");
  report.run = json.any_text("run");
  if (json.has("pid")) report.pid = json.whole<int64_t>("pid");
  report.wall_seconds = json.seconds("wall_seconds");
  if (json.has("threads")) report.threads = json.whole("threads", 0);
  report.host = json.any_text("host");
  if (json.has("checked_calls")) report.checked_calls = json.whole<uint64_t>("checked_calls");
  for (const Json& plan : json.has("retired") ? json.list("retired") : Json::array()) {
    if (!plan.is_string()) throw Failure("\"retired\" of the report is not a list of strings");
    report.retired.push_back(plan);
  }
  json.for_each("rows", "row", [&](const Object& row) { report.rows.push_back(read_row(row)); });
  read_circumstances(json, report);
  return report;
}

}  // namespace

Report read_report(const std::string& path) {
  const std::string text = read_text(path, most_mebibytes);
  try {
    return read_document(parse(text));
  } catch (const Failure& failure) {
    throw Failure("{}: {}", path, failure.what());
  }
}

}  // namespace shunt::tools
