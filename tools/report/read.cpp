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

// The largest report that Shunt writes is about 7 MiB, or 13 MiB once it has been indented.
constexpr size_t most_mebibytes = 32;
constexpr int most_depth = 64;

// The parser's own depth callback takes quadratic time in the number of rows.
void check_depth(std::string_view text) {
  int depth = 0;
  bool in_string = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') in_string = !in_string;
    if (in_string) {
      i += c == '\\' ? 1 : 0;
    } else if (c == ']' || c == '}') {
      --depth;
    } else if ((c == '[' || c == '{') && ++depth > most_depth) {
      throw Failure("not a Shunt report: it nests deeper than the limit of {} levels", most_depth);
    }
  }
}

Json parse(std::string_view text) {
  if (trimmed(text).empty()) throw Failure("the file is empty");
  if (!trimmed(text).starts_with('{')) throw Failure("not a Shunt report: it is not a JSON object");
  check_depth(text);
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
  Object(const Json& json, std::string place) : json_(json), place_(std::move(place)) {
    if (!json.is_object()) throw Failure("{} is not a JSON object", place_);
  }

  const std::string& place() const { return place_; }
  bool has(const char* key) const { return json_.contains(key) && !json_[key].is_null(); }
  std::string text(const char* key) const { return get(key, &Json::is_string, "a string"); }
  bool truth(const char* key) const { return get(key, &Json::is_boolean, "true or false"); }
  const Json& list(const char* key) const { return get(key, &Json::is_array, "a list"); }
  Object object(const char* key) const { return {json_[key], fmt::format("\"{}\" of {}", key, place_)}; }

  double amount(const char* key) const {
    const double value = get(key, &Json::is_number, "a number");
    if (value < 0) throw Failure("\"{}\" of {} is negative", key, place_);
    return value;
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
                .merged = json.has("merged") && json.truth("merged"),
                .calls = json.whole<uint64_t>("calls"),
                .seconds = json.amount("seconds"),
                .plans = {},
                .nonzeros = json.has("nonzeros") ? json.size("nonzeros") : not_sparse};
  if (json.has("flops")) row.flops = json.amount("flops");
  if (json.has("site")) {
    const Object site = json.object("site");
    row.site = {site.text("file"), site.has("line") ? site.whole("line", 0) : 0,
                site.has("function") ? site.text("function") : "",
                site.has("operator") ? site.text("operator") : ""};
  }
  for (const Json& item : json.list("plans")) {
    const Object plan(item, fmt::format("plan {} of {}", row.plans.size() + 1, json.place()));
    row.plans.push_back({.backend = plan.text("backend"),
                         .algorithm = plan.has("algorithm") ? plan.text("algorithm") : "",
                         .threads = plan.whole<int>("threads"),
                         .calls = plan.whole<uint64_t>("calls")});
  }
  return row;
}

Report read_document(const Json& document) {
  const Object json(document, "the report");
  if (!json.has("format")) throw Failure("not a Shunt report: it has no \"format\"");
  const int format = json.whole("format", 1);
  if (format > report_format) {
    throw Failure("the report has format {}, and this Shunt reads up to format {}: use a newer Shunt", format,
                  report_format);
  }
  Report report;
  if (json.has("program")) report.program = json.text("program");
  if (json.has("run")) report.run = json.text("run");
  if (json.has("pid")) report.pid = json.whole<int64_t>("pid");
  report.wall_seconds = json.amount("wall_seconds");
  if (json.has("threads")) report.threads = json.whole("threads", 0);
  if (json.has("host")) report.host = json.text("host");
  if (json.has("checked_calls")) report.checked_calls = json.whole<uint64_t>("checked_calls");
  for (const Json& plan : json.has("retired") ? json.list("retired") : Json::array()) {
    if (!plan.is_string()) throw Failure("\"retired\" of the report is not a list of strings");
    report.retired.push_back(plan);
  }
  for (const Json& row : json.list("rows")) {
    report.rows.push_back(read_row({row, fmt::format("row {}", report.rows.size() + 1)}));
  }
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
