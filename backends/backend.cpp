#include "backends/backend.hpp"

#include "backends/system/log.hpp"
#include "backends/system/uninterrupted.hpp"

namespace shunt {

bool Backend::load() {
  return ready() || loaded_.run([this] {
    const Uninterrupted uninterrupted;
    const int64_t start_ns = now_ns();
    const std::string problem = open();
    if (!problem.empty()) {
      leave_out(problem);
      return false;
    }
    log(LogLevel::info, "loaded backend %s in %ld us", name_.c_str(), (now_ns() - start_ns) / 1000);
    return true;
  });
}

bool Backend::load_if_earned(double gain_ns) {
  if (ready() || left_out() || loading()) return ready();
  return static_cast<double>(forgone_ns_ += static_cast<int64_t>(gain_ns)) >= load_cost_ns() && load();
}

void Backend::leave_out(const std::string& reason) {
  log(wanted_ ? LogLevel::warn : LogLevel::info, "backend %s is left out: %s", name_.c_str(), reason.c_str());
  why_left_out_ = reason;
  loaded_.fail();
}

}  // namespace shunt
