// A temporary place for the report of Shunt's contestant.
#pragma once

#include <filesystem>
#include <optional>

#include "policy/record/report.hpp"

namespace shunt::tools {

// One at a time. Its folder is removed on an interrupt too.
class ScratchReport {
 public:
  ScratchReport();
  ~ScratchReport();
  ScratchReport(const ScratchReport&) = delete;
  ScratchReport& operator=(const ScratchReport&) = delete;

  // The value for SHUNT_REPORT.
  std::string setting() const;

  // Whether a report was written, which shows that Shunt took the calls.
  bool written() const;

  Report read() const;

  // Sends the report where a SHUNT_REPORT of `destination` would have.
  void deliver(const std::string& destination) const;

 private:
  std::filesystem::path file_;
};

}  // namespace shunt::tools
