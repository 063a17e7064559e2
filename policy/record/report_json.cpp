#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "policy/record/report.hpp"

namespace shunt {
namespace {

using Json = nlohmann::ordered_json;

// A program's name need not be UTF-8.
std::string dump(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

// A report is written as text. As a tree, the 13,000 rows of an Octave script took 150 ms, which was 8% of
// its run. And a tree's destructor allocates, so it ends the process when memory has run out.
class Text {
 public:
  template <class... Parts>
  void add(const Parts&... parts) {
    (add_one(parts), ...);
  }

  // With commas between them.
  template <class Items, class Add>
  void add_each(const Items& items, Add add_item) {
    for (const auto& item : items) {
      if (&item != items.data()) text_ += ',';
      add_item(item);
    }
  }

  void write(std::FILE* file) {
    std::fwrite(text_.data(), 1, text_.size(), file);
    text_.clear();
  }

  size_t size() const { return text_.size(); }

 private:
  // A literal is JSON, and a std::string is a value.
  template <size_t size>
  void add_one(const char (&literal)[size]) {
    text_.append(literal, size - 1);
  }

  void add_one(const std::string& value) {
    const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
    if (std::ranges::all_of(value, is_plain)) {
      ((text_ += '"') += value) += '"';
    } else {
      text_ += dump(value);
    }
  }

  void add_one(bool value) { text_ += value ? "true" : "false"; }

  template <class Number>
  requires std::is_arithmetic_v<Number>
  void add_one(Number value) {
    if (!std::isfinite(value)) return add_one("null");
    std::array<char, 32> digits;
    text_.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
  }

  std::string text_;
};

// To the nanosecond, which spares digits.
double rounded(double seconds) { return std::rint(seconds * 1e9) / 1e9; }

void add(Text& text, const ReportRow& row) {
  text.add(R"({"routine":)", row.routine, R"(,"flags":)", row.flags, R"(,"m":)", row.shape.m, R"(,"n":)",
           row.shape.n, R"(,"k":)", row.shape.k, R"(,"nested":)", row.nested, R"(,"calls":)", row.calls,
           R"(,"seconds":)", rounded(row.seconds), R"(,"plans":[)");
  text.add_each(row.plans, [&](const PlanUse& use) {
    text.add(R"({"backend":)", use.backend, R"(,"threads":)", use.threads, R"(,"calls":)", use.calls);
    if (!use.algorithm.empty()) text.add(R"(,"algorithm":)", use.algorithm);
    text.add(R"(,"seconds":)", rounded(use.seconds));
    if (!use.why.empty()) text.add(R"(,"why":)", use.why);
    text.add("}");
  });
  text.add("]");
  if (row.nonzeros != not_sparse) text.add(R"(,"nonzeros":)", row.nonzeros);
  if (row.merged) text.add(R"(,"merged":true)");
  if (const auto& site = row.site) {
    text.add(R"(,"site":{"file":)", site->file, R"(,"line":)", site->line, R"(,"function":)", site->function);
    if (!site->loop_operator.empty()) text.add(R"(,"operator":)", site->loop_operator);
    text.add("}");
  }
  if (row.flops > 0) text.add(R"(,"flops":)", row.flops);
  if (row.bytes > 0) text.add(R"(,"bytes":)", row.bytes);
  if (!row.parents.empty()) {
    text.add(R"(,"parents":{)");
    text.add_each(row.parents,
                  [&](const ParentUse& use) { text.add(use.routine, ":", rounded(use.seconds)); });
    text.add("}");
  }
  if (row.host)
    text.add(R"(,"host_seconds":)", rounded(row.host->seconds), R"(,"host_measured":)",
             row.host->is_measured);
  text.add("}");
}

void add(Text& text, const CallStack& stack) {
  text.add(R"({"routine":)", stack.routine, R"(,"seconds":)", rounded(stack.seconds), R"(,"frames":[)");
  text.add_each(stack.frames,
                [&](const StackFrame& frame) { text.add("[", frame.module, ",", frame.offset, "]"); });
  text.add("]}");
}

void add(Text& text, const StackModule& module) {
  text.add(R"({"path":)", module.path, R"(,"build_id":)", module.build_id, "}");
}

void add(Text& text, const LibraryUse& library) {
  text.add(R"({"role":)", library.role, R"(,"path":)", library.path, R"(,"version":)", library.version, "}");
}

void add_summary(Text& text, const Report& report) {
  text.add(R"({"format":)", report_format, R"(,"run":)", report.run, R"(,"program":)", report.program,
           R"(,"pid":)", report.pid, R"(,"wall_seconds":)", report.wall_seconds);
  if (report.threads > 0) text.add(R"(,"threads":)", report.threads, R"(,"host":)", report.host);
  if (report.checked_calls > 0) {
    text.add(R"(,"checked_calls":)", report.checked_calls, R"(,"retired":[)");
    text.add_each(report.retired, [&](const std::string& name) { text.add(name); });
    text.add("]");
  }
  if (!report.version.empty()) text.add(R"(,"version":)", report.version);
  if (!report.policy.empty()) text.add(R"(,"policy":)", report.policy);
  if (report.is_snapshot) text.add(R"(,"snapshot":true)");
  if (report.rank) text.add(R"(,"rank":)", *report.rank);
  if (report.cpu_seconds) text.add(R"(,"cpu_seconds":)", *report.cpu_seconds);
  if (report.own_seconds) text.add(R"(,"own_seconds":)", *report.own_seconds);
  if (report.calling_threads > 0) text.add(R"(,"calling_threads":)", report.calling_threads);
  if (report.busiest_thread_seconds)
    text.add(R"(,"busiest_thread_seconds":)", *report.busiest_thread_seconds);
  if (const auto& machine = report.machine) {
    text.add(R"(,"machine":{"name":)", machine->name, R"(,"processor":)", machine->processor, R"(,"gflops":)",
             machine->gflops, R"(,"gigabytes_per_second":)", machine->gigabytes_per_second, "}");
  }
}

template <class Item>
void write_list(const char* key, const std::vector<Item>& items, std::FILE* file) {
  constexpr size_t bytes_a_write = 1 << 16;
  std::fprintf(file, ",\"%s\":[", key);
  Text text;
  text.add_each(items, [&](const Item& item) {
    text.add("\n");
    add(text, item);
    if (text.size() >= bytes_a_write) text.write(file);
  });
  text.add("\n]");
  text.write(file);
}

}  // namespace

bool write_json(const Report& report, std::FILE* file) {
  Text head;
  add_summary(head, report);
  head.write(file);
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
