#include "backends/registry.hpp"

#include <algorithm>
#include <array>

#include "backends/gpu/gpu_backend.hpp"
#include "backends/library/library_backend.hpp"
#include "backends/native_backend.hpp"
#include "backends/xsmm/xsmm_backend.hpp"

namespace shunt {
namespace {

struct Registration {
  std::string_view name;
  std::unique_ptr<Backend> (*make)(const BackendRequest&);
};

#ifndef __x86_64__
// Keeps a name valid in settings that machines of several kinds share.
class OnlyOnX86 final : public Backend {
 public:
  explicit OnlyOnX86(const BackendRequest& request) : Backend(request.name, request.wanted) {
    leave_out("it is built for x86-64 only");
  }
  void offer(const Call& /*call*/, int /*threads*/, std::vector<Offer>& /*offers*/) override {}
  double load_cost_ns() const override { return 0; }

  static std::unique_ptr<Backend> make(const BackendRequest& request) {
    return std::make_unique<OnlyOnX86>(request);
  }

 private:
  std::string open() override { return {}; }
};
#endif

constexpr std::array registrations{
    Registration{"native", make_native_backend},
#ifdef __x86_64__
    Registration{"xsmm", make_xsmm_backend},
#else
    Registration{"xsmm", OnlyOnX86::make},
#endif
    Registration{"openblas", make_library_backend<Vendor::openblas>},
    Registration{"mkl", make_library_backend<Vendor::mkl>},
    Registration{"blis", make_library_backend<Vendor::blis>},
    Registration{"reference", make_library_backend<Vendor::reference>},
    Registration{"cublas", make_gpu_backend},
};

}  // namespace

std::vector<std::string_view> backend_names() {
  std::vector<std::string_view> names;
  names.reserve(registrations.size());
  for (const Registration& registration : registrations) names.push_back(registration.name);
  return names;
}

std::unique_ptr<Backend> make_backend(const BackendRequest& request) {
  const auto* found = std::ranges::find(registrations, request.name, &Registration::name);
  return registrations.at(found - registrations.begin()).make(request);
}

}  // namespace shunt
