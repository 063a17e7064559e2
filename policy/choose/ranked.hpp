// The plans of a shape class, with what each is expected to cost.
#pragma once

#include "backends/plan.hpp"
#include "policy/choose/account.hpp"
#include "policy/store/lessons.hpp"

namespace shunt {

// Times are those of the class's typical call.
struct Ranked {
  Plan plan;
  std::string name;
  uint32_t id = 0;      // in lessons
  double prior_ns = 0;  // by the roofline
  double model_ns = 0;
  double expected_ns = 0;  // by all that is known
  bool is_measured = false;
  double doubt = 0;   // the standard deviation of the logarithm of its time, beside its rivals'
  double weight = 1;  // what a nanosecond of it counts for
  Account account{};  // as of the last `sort_by_cost`

  double cost_ns() const { return expected_ns * weight; }
};

using Ranking = std::vector<Ranked>;

// Also sets each plan against the host, so the accounts outlast its removal.
void sort_by_cost(Ranking& ranking);

// The most by which the ratio of two plans' times is likely to be out.
double margin_between(const Ranked& first, const Ranked& second);

// Gives the lesson's plans their times, and the others the same scale.
void apply_lesson(const Lesson& lesson, Ranking& ranking);

}  // namespace shunt
