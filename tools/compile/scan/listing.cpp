#include "tools/compile/scan/listing.hpp"

#include <nlohmann/json.hpp>

#include "backends/system/text.hpp"
#include "policy/record/figures.hpp"
#include "tools/command/failure.hpp"

namespace shunt::tools {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

struct Section {
  const char *list, *title, *noun;
};

constexpr std::array sections{Section{"operators", "Operators", "operator"},
                              Section{"regions", "Deferred regions", "region"},
                              Section{"rejected", "Near misses", "near miss"}};

bool lies_below(const fs::path& path, const fs::path& folder) {
  const fs::path relative = path.lexically_relative(folder.lexically_normal());
  return !relative.empty() && *relative.begin() != "..";
}

// A file that the user named keeps its name. Others are relative where they lie below the working folder.
std::string shown_name(const fs::path& path, const Unit& unit) {
  const fs::path here = fs::current_path();
  std::error_code error;
  const bool is_unit = path == unit.path() || equivalent(path, unit.path(), error);
  if (is_unit && unit.folder == here) return unit.file;
  const fs::path plain = is_unit ? unit.path() : path.lexically_normal();
  return lies_below(plain, here) ? plain.lexically_relative(here) : plain;
}

bool is_in_system_folder(const fs::path& path, const Unit& unit) {
  return path != unit.path() && std::ranges::any_of(parse_arguments(unit.flags), [&](const Argument& flag) {
           return flag.text().starts_with("-isystem") &&
                  lies_below(path.lexically_normal(), unit.folder / flag.value_after("-isystem"));
         });
}

}  // namespace

void Listing::add(const Unit& unit, const Compilation& compilation) {
  const std::string name = shown_name(unit.path(), unit);
  files_.insert(name);
  if (compilation.has_failed) {
    failures_[name] = compilation.messages;
    return;
  }
  for (const std::string_view line : split_items(compilation.findings, '\n')) {
    const Json finding = Json::parse(line);
    const auto text = [&](const char* key) { return finding.at(key).get<std::string>(); };
    if (text("list") == "rejected" && is_in_system_folder(text("file"), unit)) continue;
    lists_.at(text("list"))
        .insert({shown_name(text("file"), unit), finding.at("line"), text("operator"), text("formula"),
                 text("domain"), text("reason"), text("function"), text("layout")});
  }
}

std::string Listing::text() const {
  std::string text, summary;
  const auto add_line = [&](const char* label, const std::string& detail) {
    if (!detail.empty()) text += fmt::format("    {}{}\n", label, printable(detail));
  };
  for (const Section& section : sections) {
    const std::set<Item>& items = lists_.at(section.list);
    summary += (summary.empty() ? "" : ", ") + display::counted(items.size(), section.noun);
    if (items.empty()) continue;
    text += fmt::format("{}\n", section.title);
    for (const Item& item : items) {
      text += printable(fmt::format("  {}:{}: {} in {}", item.file, item.line,
                                    item.name.empty() ? "loop" : item.name, item.function)) +
              '\n';
      add_line("", item.formula + (item.domain.empty() ? "" : "   for " + item.domain));
      add_line("", item.layout);
      add_line("left as written: ", item.reason);
    }
    text += '\n';
  }
  text += fmt::format("{} in {}", summary, display::counted(files_.size(), "file"));
  if (!failures_.empty()) text += fmt::format("; {} did not compile", failures_.size());
  return text + '\n';
}

std::string Listing::json() const {
  Json document;
  for (const Section& section : sections) {
    Json& list = document[section.list] = Json::array();
    for (const Item& item : lists_.at(section.list)) {
      list.push_back({{"operator", item.name},
                      {"function", item.function},
                      {"file", item.file},
                      {"line", item.line},
                      {"formula", item.formula},
                      {"domain", item.domain},
                      {"layout", item.layout},
                      {"reason", item.reason}});
    }
  }
  Json& failed = document["failed"] = Json::array();
  for (const auto& [file, message] : failures_) failed.push_back({{"file", file}, {"message", message}});
  return document.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace shunt::tools
