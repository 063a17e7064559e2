#include "backends/registry.hpp"

#include <algorithm>
#include <array>

#include "backends/gpu/gpu_backend.hpp"
#include "backends/library/library_backend.hpp"
#include "backends/native/native_backend.hpp"
#include "backends/xsmm/xsmm_backend.hpp"

namespace shunt {
namespace {

struct Registration {
  std::string_view name;
  std::unique_ptr<Backend> (*make)(const BackendRequest&);
};

constexpr std::array registrations{
    Registration{"native", make_native_backend},
#ifdef __x86_64__
    Registration{"xsmm", make_xsmm_backend},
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
