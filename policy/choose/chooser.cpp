#include "policy/choose/chooser.hpp"

#include <cstdlib>

namespace shunt {
namespace {

size_t hash_of(const ShapeClass& shape, const Situation& situation) {
  uint64_t hash =
      shape.flags + (uint64_t{shape.routine->index} << 32) + (static_cast<uint64_t>(situation.threads) << 48);
  hash = (hash * 0x9e3779b97f4a7c15) ^ (shape.m | shape.n << 8 | shape.k << 16);
  return (hash * 0x9e3779b97f4a7c15) >> 40;
}

std::unique_ptr<Decision> decide(Policy& policy, const ShapeClass& shape, const Situation& situation) {
  std::unique_ptr<Decision> decision = policy.decide(shape, situation);
  if (policy.mode() != Mode::random && !decision->learns())
    log_choice("the model", shape, *decision->settled(UINT64_MAX));
  return decision;
}

}  // namespace

Chooser::Chooser(const Settings& settings)
    : adviser_(settings), entries_(static_cast<std::atomic<Entry*>*>(calloc(places, sizeof(void*))), free) {
  if (!entries_) throw std::bad_alloc();
  set_policy(settings.policy);
}

Chooser::~Chooser() {
  for (size_t place = 0; place < places; ++place) delete entries_[place].load();
}

Policy* Chooser::policy_named(const std::string& name) {
  std::unique_ptr<Policy>& policy = policies_[name];
  if (!policy) policy = make_policy(name, adviser_);
  return policy.get();
}

void Chooser::set_policy(const PolicyRules& rules) {
  for (size_t index = 0; index < plannable_count; ++index) {
    const Routine& routine = plannable_routine(index);
    Policy* policy = policy_named(rules.policy_for(routine.name));
    if (routine.operation->freedom == Freedom::none && policy->mode() != Mode::forced) {
      policy = policy_named("host");
    } else if (routine.operation->freedom == Freedom::settled && policy->mode() == Mode::learn) {
      policy = &settled_policy_;
    }
    by_routine_[index] = policy;
  }
}

void Chooser::finish() {
  for (const auto& [name, policy] : policies_) {
    if (policy) policy->finish();
  }
}

Choice Chooser::choose(const Call& call, const Situation& situation) {
  Policy* policy = policy_for(*call.routine);
  if (policy->mode() == Mode::host)
    return {.reason = call.operation().freedom == Freedom::none ? Reason::only_host : Reason::setting};
  // The model has never seen an empty product, of which hpcc makes thousands.
  if (policy->mode() != Mode::forced && call.operation().level == Level::blas3 && flops_of(call) == 0)
    return {.reason = Reason::only_host};
  if (policy->mode() == Mode::learn && situation.settled) policy = &settled_policy_;
  const bool learns = policy->mode() == Mode::learn;
  Key key{ShapeClass(call), situation, policy, adviser_.retirements()};
  // MPI ranks keep copies of the same matrix in arrays of different sizes.
  if (!learns) key.shape.spacing = {};
  std::unique_ptr<Entry> fresh;
  for (size_t place = hash_of(key.shape, situation);; ++place) {
    std::atomic<Entry*>& cell = entries_[place % places];
    Entry* entry = cell.load(std::memory_order_acquire);
    if (entry == nullptr) {
      if (entry_count_ >= most_entries)
        return {nullptr, learns ? &host_plan : policy->decide(key.shape, situation)->settled(0)};
      if (!fresh) fresh = std::make_unique<Entry>(Entry{key, decide(*policy, key.shape, situation)});
      if (cell.compare_exchange_strong(entry, fresh.get())) {
        ++entry_count_;
        return {fresh.release()->decision.get()};
      }
    }
    if (entry->key == key) return {entry->decision.get()};
  }
}

}  // namespace shunt
