// A temporary place for the report of Shunt's contestant.
#pragma once

#include <filesystem>

#include "policy/record/report.hpp"
#include "tools/command/scratch_folder.hpp"

namespace shunt::tools {

// One at a time. Its folder is removed on an interrupt too.
class ScratchReport {
 public:
  static constexpr const char* not_written = "Shunt wrote no report, so it did not take part";

  ScratchReport();

  // The value for SHUNT_REPORT.
  std::string setting() const;

  // Whether a report was written, which shows that Shunt took the calls.
  bool written() const;

  Report read() const;

  // Sends the report where a SHUNT_REPORT of `destination` would have.
  void deliver(const std::string& destination) const;

 private:
  ScratchFolder folder_;
  std::filesystem::path file_ = folder_.path() / "report.json";
};

}  // namespace shunt::tools
