#include "tools/plugin/pass/findings.hpp"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/JSON.h>

#include <set>

#include "tools/plugin/pass/channel.hpp"

namespace shunt::plugin {
namespace {

using namespace llvm;
using Kind = Finding::Kind;

std::string file_of(const Place& place) {
  const DIFile* file = place.location ? place.location->getFile() : nullptr;
  return file != nullptr ? path_of(*file) : place.file;
}

// flang writes functions of its own for intrinsics such as `sum`.
bool is_users_code(const Place& place) {
  return !is_system_header(file_of(place)) && !place.function.starts_with("_FortranA");
}

std::string remark_text(const Finding& finding) {
  std::string text = finding.name;
  if (!finding.formula.empty()) text += (text.empty() ? "" : ": ") + finding.formula;
  if (!finding.domain.empty()) text += " for " + finding.domain;
  if (!finding.reason.empty()) text += (text.empty() ? "" : "; ") + ("left as written: " + finding.reason);
  return text;
}

template <class Remark>
void remark(const Module& module, const Finding& finding) {
  // A remark needs a block, and takes nothing from it but the context.
  const auto function = find_if(module, [](const Function& each) { return !each.isDeclaration(); });
  Remark remark("shunt", "Finding", finding.place.location, &function->getEntryBlock());
  remark << remark_text(finding);
  module.getContext().diagnose(remark);
}

json::Value as_json(const Finding& finding) {
  constexpr std::array lists{"operators", "rejected", "regions"};
  const auto text = [](const std::string& bytes) {
    return json::isUTF8(bytes) ? bytes : json::fixUTF8(bytes);
  };
  return json::Object{{"list", lists.at(static_cast<size_t>(finding.kind))},
                      {"operator", finding.name},
                      {"function", text(finding.place.function)},
                      {"file", text(file_of(finding.place))},
                      {"line", finding.place.line},
                      {"formula", text(finding.formula)},
                      {"domain", text(finding.domain)},
                      {"layout", text(finding.layout)},
                      {"reason", text(finding.reason)}};
}

void write_for_scan(const Module& module, const Findings& findings, const char* path) {
  std::error_code error;
  raw_fd_ostream out(path, error, sys::fs::OF_Append);
  if (error) return module.getContext().emitError(Twine("shunt: ") + path + ": " + error.message());
  for (const Finding& finding : findings) out << as_json(finding) << '\n';
}

}  // namespace

void publish(const Module& module, Findings findings) {
  std::set<std::tuple<std::string, unsigned, std::string>> told;
  Findings kept;
  for (Finding& finding : findings) {
    const StringRef opt_out = opt_out_reason(finding.place.location, module);
    if (!opt_out.empty()) {
      finding.kind = Kind::near_miss;
      finding.reason = opt_out;
    }
    if (finding.kind == Kind::near_miss && !is_users_code(finding.place)) continue;
    if (told.emplace(finding.place.file, finding.place.line, remark_text(finding)).second)
      kept.push_back(std::move(finding));
  }
  for (const Finding& finding : kept) {
    if (finding.kind == Kind::near_miss || !finding.reason.empty()) {
      remark<OptimizationRemarkMissed>(module, finding);
    } else {
      remark<OptimizationRemark>(module, finding);
    }
  }
  if (const char* path = std::getenv(channel::findings)) write_for_scan(module, kept, path);
}

}  // namespace shunt::plugin
