// Finds the fastest plan of one shape class from the program's own calls.
//
// The incumbent meets one challenger at a time in a duel: a run of calls by the one, then a run by the other.
// Close together in time, they share the machine's noise. No call is ever repeated.
// A plan challenges only if the model's doubt, or the incumbent's own times, leave it a chance.
#pragma once

#include <array>
#include <atomic>
#include <optional>
#include <vector>

#include "policy/choose/decision.hpp"

namespace shunt {

struct Candidate {
  const Plan* plan;
  double expected_ns;
  double margin = 1;  // the most by which that is likely to be out, beside the incumbent's
  double weight = 1;  // what a nanosecond of it counts for
  bool is_measured = false;
  double rest_ns = 0;  // the class's total time before which it is not tried
};

// Whether a plan of that expected cost over the incumbent's could be worth changing to.
bool has_chance(double relative, double margin);

// How much slower a first duel found the challenger than the model's doubt allows, as a logarithm.
struct Surprise {
  const Plan* challenger;
  const Plan* incumbent;
  double log_ratio;
};

// The time that the whole process has spent in planned calls, and lost to trials and to loading for them.
class TrialBudget {
 public:
  static constexpr double share = 0.018;  // a margin under 2%, since a trial can be slower than expected

  void earn(double spent_ns) {
    balance_ns_.fetch_add(static_cast<int64_t>(spent_ns * share), std::memory_order_relaxed);
  }
  void pay(double lost_ns) {
    balance_ns_.fetch_sub(static_cast<int64_t>(lost_ns), std::memory_order_relaxed);
  }
  bool affords(double ns) const {
    return static_cast<double>(balance_ns_.load(std::memory_order_relaxed)) >= ns;
  }

 private:
  std::atomic<int64_t> balance_ns_{0};
};

// For one thread at a time.
class Learner {
 public:
  // `incumbent` is among the candidates, whose times are for a call of `nominal_ns`.
  Learner(const std::vector<Candidate>& candidates, const Plan* incumbent, double nominal_ns, double spent_ns,
          TrialBudget& budget);

  std::optional<Surprise> observe(const Sample& sample);

  // Takes the model's word for a plan whose backend has just been loaded, unless it has lost a duel, or the
  // incumbent is far quicker than that word.
  void promote(const Plan* plan);

  const Plan* next_plan() const { return arms_[phase_ == Phase::challenger ? challenger_ : incumbent_].plan; }
  const Plan* incumbent() const { return arms_[incumbent_].plan; }

  // While true, every call should be timed.
  bool duelling() const { return phase_ != Phase::waiting; }

  // The plans that have been timed, now or earlier, with their times. The cheapest is first.
  std::vector<Candidate> measured() const;
  bool has_duelled() const;
  // What the duels add to `pick`, which is among the candidates. Nothing for a plan that they have not
  // touched.
  std::optional<Account> account(const Plan* plan, const Pick& pick) const;
  double spent_ns() const { return spent_ns_; }

 private:
  struct Arm : Candidate {
    double relative;  // its cost over the incumbent's: expected, then measured
    double due_ns;    // the class's total time at which it may be tried again
    int duels = 0;
    bool won_narrowly = false;
    bool is_timed = false;  // its `relative` owes nothing to the model
  };

  // The timings of one side of a duel, each over its call's nominal time.
  class Run {
   public:
    static constexpr int longest = 32;
    void add(double ratio) { ratios_[count_++] = static_cast<float>(ratio); }
    int count() const { return count_; }
    double typical() const;

   private:
    std::array<float, longest> ratios_{};
    int count_ = 0;
  };

  enum class Phase : uint8_t { waiting, incumbent, challenger };

  void note_pace(const Sample& sample);
  double incumbent_ns() const;  // 0 until it is known
  // By how much more than its margin a plan may be out, given how far out the incumbent is.
  double distrust() const;
  void consider_duel(double call_ns);
  // What a trial of that arm costs once it is over.
  static double aftermath_ns(const Arm& arm);
  bool affords(double loss_ns) const;
  void lose(double loss_ns);
  void time_incumbent(const Sample& sample);
  std::optional<Surprise> time_challenger(const Sample& sample);
  std::optional<Surprise> judge();
  void crown(size_t arm);

  std::vector<Arm> arms_;
  TrialBudget& budget_;
  double nominal_ns_;
  double spent_ns_;
  double lost_ns_ = 0;
  double review_ns_ = 0;
  size_t incumbent_ = 0;
  std::array<double, 3> paces_{};  // the incumbent's latest times over their nominal ones

  Phase phase_ = Phase::waiting;
  size_t challenger_ = 0;
  int run_length_ = 0;
  int strays_ = 0;
  double warm_up_ns_ = 0;
  double incumbent_ratio_ = 0;
  Run run_;
};

}  // namespace shunt
