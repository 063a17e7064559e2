#include "policy/choose/shortlist.hpp"

#include <algorithm>

#include "backends/rewrite/rewrite.hpp"
#include "policy/model/roofline.hpp"

namespace shunt {
namespace {

// A plan's call goes through a `Call` and two more jumps than the host's does.
constexpr double plan_overhead_ns = 4;
// Makes a plan within the limit on threads the first choice, and soon worth loading.
constexpr double overstep_penalty = 2;

constexpr size_t longest_shortlist = 12;
constexpr ptrdiff_t most_of_one_backend = 5;
constexpr double slowest_ratio = 2.5;

}  // namespace

bool host_oversteps(const Call& call, const Situation& situation) {
  return situation.host_threads > situation.threads && host_would_thread(call);
}

std::vector<Ranked> rank_plans(const Call& call, const Situation& situation,
                               std::span<Backend* const> backends) {
  std::vector<Offer> offers;
  for (Backend* backend : backends) {
    if (backend->left_out()) continue;
    backend->offer(call, situation.threads, offers);
    offer_rewrites(*backend, call, situation.threads, offers);
  }
  std::vector<Ranked> ranked;
  ranked.reserve(offers.size() + 1);
  const double host_ns =
      predict_host_ns(situation.host, std::min(situation.host_threads, situation.threads), call);
  ranked.push_back({host_plan, host_oversteps(call, situation) ? host_ns * overstep_penalty : host_ns});
  for (const Offer& offer : offers) {
    ranked.push_back({offer.plan, predict_ns(offer.demand, call.precision()) + plan_overhead_ns});
  }
  std::ranges::stable_sort(ranked, {}, &Ranked::predicted_ns);
  return ranked;
}

std::vector<Candidate> shortlist(const std::vector<Ranked>& ranked, const Plan* incumbent, bool with_host) {
  std::vector<Candidate> list;
  for (const Ranked& entry : ranked) {
    const auto same_backend = [&](const Candidate& other) {
      return other.plan->backend == entry.plan.backend;
    };
    const auto serial_too = [&](const Candidate& other) {
      return same_backend(other) && other.plan->threads == 1;
    };
    // A backend's best one-thread plan is always there for when the other cores turn out to be busy.
    const bool has_room = (list.size() < longest_shortlist &&
                           std::ranges::count_if(list, same_backend) < most_of_one_backend) ||
                          (entry.plan.threads == 1 && std::ranges::none_of(list, serial_too));
    const bool promising = entry.predicted_ns < ranked.front().predicted_ns * slowest_ratio && has_room;
    if (entry.plan == *incumbent || (entry.plan == host_plan ? with_host : promising)) {
      list.push_back({intern(entry.plan), entry.predicted_ns});
    }
  }
  // Its backend may have been left out since it was chosen.
  if (std::ranges::find(list, incumbent, &Candidate::plan) == list.end()) {
    list.push_back({incumbent, ranked.back().predicted_ns});
  }
  return list;
}

}  // namespace shunt
