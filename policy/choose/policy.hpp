// The interface of a policy. To add one, implement it and add a line to policies.cpp.
#pragma once

#include <memory>
#include <string>

#include "policy/choose/decision.hpp"

namespace shunt {

class Adviser;

enum class Mode : uint8_t {
  learn,   // may vary its plans: it follows the machine's load, and is not asked for calls that must not vary
  fixed,   // gives equal calls equal bits, whatever their leading dimensions
  forced,  // the same, and also takes the routines that otherwise stay with the host
  host,    // is never asked
  random,  // varies its plans from call to call, whatever the times and the load
};

// A policy lives until the process ends, and any thread may use it.
class Policy {
 public:
  virtual ~Policy() = default;

  virtual Mode mode() const { return Mode::fixed; }

  // Asked once for each class and situation. If it throws, the host takes the call.
  virtual std::unique_ptr<Decision> decide(const ShapeClass& shape, const Situation& situation) = 0;

  // As the process ends. Other threads may still be making calls.
  virtual void finish() {}
};

// Whether SHUNT_POLICY accepts it: a line of policies.cpp, `random`, a backend, or a plan (plan_name.hpp).
bool is_policy_name(std::string_view name);

std::unique_ptr<Policy> make_policy(const std::string& name, Adviser& adviser);

}  // namespace shunt
