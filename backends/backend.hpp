// The interface of a backend. To add one, implement it and add a line to registry.cpp.
#pragma once

#include <string>
#include <vector>

#include "backends/plan.hpp"
#include "backends/routine/operation.hpp"
#include "backends/system/once.hpp"

namespace shunt {

// No backend of Shunt's own takes such a call.
inline bool is_empty(const Call& call) {
  const Signature& args = call.operation().args;
  return call.n == 0 || (args.has(Arg::m) && call.m == 0) || (args.has(Arg::k) && call.k == 0);
}

// The library behind a backend.
struct Origin {
  std::string path;     // empty if it is built into Shunt
  std::string version;  // empty if it does not tell, or is not loaded yet
};

// A backend lives until the process ends, and any thread may use it.
class Backend {
 public:
  // `wanted` means that the user named it, and so is told if it is left out.
  Backend(std::string name, bool wanted) : name_(std::move(name)), wanted_(wanted) {}
  virtual ~Backend() = default;

  const std::string& name() const { return name_; }

  // Adds the plans that it has for calls like this one on at most `threads` threads. It loads nothing, and
  // once the backend is loaded, its offers may only get slower.
  virtual void offer(const Call& call, int threads, std::vector<Offer>& offers) = 0;

  // What `load` is expected to take.
  virtual double load_cost_ns() const = 0;

  // Whether the plan gives equal calls of this class equal bits, wherever their operands lie, and whatever
  // calls came before. Those decide which shapes can still be set up.
  virtual bool repeats_bits(const Plan& plan, const Call& /*call*/) const { return plan.setup_ns == 0; }

  // Whether its level 3 reads a diagonal that is said to be of ones.
  virtual bool reads_unit_diagonal() const { return false; }

  // Whether its calls may wait for the dynamic loader's lock.
  virtual bool uses_loader() const { return false; }

  // Differs between builds of the library behind it, if it has one. It loads nothing.
  virtual uint32_t build_id() const { return 0; }

  virtual Origin origin() const { return {{}, SHUNT_VERSION}; }

  // Makes it ready, once. False if it is left out.
  bool load();

  // Notes that it would have saved `gain_ns`, and loads it once such gains would have paid for that.
  // That never costs more than twice what knowing the future would. Says whether it is ready.
  bool load_if_earned(double gain_ns);

  bool ready() const { return loaded_.succeeded(); }
  bool loading() const { return loaded_.running(); }
  bool left_out() const { return loaded_.failed(); }

  void leave_out(const std::string& reason);
  // Once it is left out.
  const std::string& why_left_out() const { return why_left_out_; }

 protected:
  // Returns why it cannot be used, or nothing.
  virtual std::string open() = 0;

 private:
  std::string name_;
  bool wanted_;
  std::string why_left_out_;
  Once loaded_;
  std::atomic<int64_t> forgone_ns_{0};
};

}  // namespace shunt
