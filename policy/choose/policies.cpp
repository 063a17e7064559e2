#include <array>

#include "backends/plan_name.hpp"
#include "backends/registry.hpp"
#include "policy/choose/auto_policy.hpp"
#include "policy/choose/fixed_policy.hpp"
#include "policy/choose/random_policy.hpp"

namespace shunt {
namespace {

class HostPolicy final : public Policy {
 public:
  explicit HostPolicy(Adviser& /*adviser*/) {}
  Mode mode() const override { return Mode::host; }
  std::unique_ptr<Decision> decide(const ShapeClass& /*shape*/, const Situation& /*situation*/) override {
    return std::make_unique<Decision>(&host_plan);
  }
};

template <class Kind>
std::unique_ptr<Policy> make(Adviser& adviser) {
  return std::make_unique<Kind>(adviser);
}

struct Registration {
  std::string_view name;
  std::unique_ptr<Policy> (*make)(Adviser&);
};

constexpr std::array registrations{
    Registration{"auto", make<AutoPolicy>},
    Registration{"static", make<StaticPolicy>},
    Registration{"host", make<HostPolicy>},
};

}  // namespace

bool is_policy_name(std::string_view name) {
  if (std::ranges::count(registrations, name, &Registration::name) > 0 || seed_in(name)) return true;
  return std::ranges::count(backend_names(), backend_in(name)) > 0 && !name.ends_with('/') &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-/") == std::string_view::npos;
}

std::unique_ptr<Policy> make_policy(const std::string& name, Adviser& adviser) {
  if (const std::optional<uint64_t> seed = seed_in(name))
    return std::make_unique<RandomPolicy>(adviser, *seed);
  const auto* found = std::ranges::find(registrations, name, &Registration::name);
  return found != registrations.end() ? found->make(adviser) : std::make_unique<ForcedPolicy>(adviser, name);
}

}  // namespace shunt
