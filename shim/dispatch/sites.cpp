#include "shim/dispatch/sites.hpp"

#include <unwind.h>

#include <new>
#include <utility>

#include "backends/machine/quietly.hpp"
#include "backends/system/growing_list.hpp"
#include "policy/record/report.hpp"

namespace shunt {
namespace {

// Keeps the largest report within what `shunt report` reads.
constexpr size_t longest_text = 256;

struct Named {
  const void* address;
  loop::Source source;  // to tell whether another library has taken the address; its strings may be gone
  const SourceSite* site;
};

constinit std::array<GrowingList<Named>, 256> names;

struct Probe {
  const void* return_address = nullptr;
  const SourceSite* site = nullptr;
};
constinit thread_local Probe last_probe;

GrowingList<Named>& list_of(const void* address) {
  return names[reinterpret_cast<uintptr_t>(address) * 0x9e3779b97f4a7c15 >> 56];
}

// The newest.
const Named* find(const void* address) {
  return list_of(address).find([&](const Named& each) { return each.address == address; });
}

const void* function_around(const void* address) {
  return _Unwind_FindEnclosingFunction(const_cast<void*>(address));
}

std::string_view text_of(const char* text) { return text != nullptr ? text : ""; }

}  // namespace

const SourceSite* name_site(const void* address, const loop::Source& source, const char* name) noexcept {
  const Named* named = find(address);
  if (named != nullptr && named->source.file == source.file && named->source.function == source.function &&
      named->source.line == source.line)
    return named->site;
  const SourceSite* site = nullptr;
  quietly([&] {
    const std::string_view file = text_of(source.file);
    site = new (std::nothrow)
        SourceSite{std::string(file.substr(file.size() - std::min(file.size(), longest_text))),
                   std::max(source.line, 0), std::string(text_of(source.function).substr(0, longest_text)),
                   std::string(text_of(name).substr(0, longest_text))};
    list_of(address).add(Named{address, source, site});
  });
  return site;
}

const SourceSite* site_at(const void* address) noexcept {
  const Named* named = find(address);
  return named != nullptr ? named->site : nullptr;
}

// A probe that has been claimed has a name itself. Its calls take the quick paths, which would leave it
// standing.
void note_probe(const loop::Source* source, const void* return_address) noexcept {
  const SourceSite* site = name_site(source, *source, nullptr);
  last_probe = site_at(return_address) != site ? Probe{return_address, site} : Probe{};
}

// The probe's own call may have gone to a BLAS that Shunt cannot see.
void claim_probe(const void* address) noexcept {
  const Probe probe = std::exchange(last_probe, {});
  if (probe.site == nullptr) return;
  unnoticed([&] {
    if (function_around(address) != function_around(probe.return_address)) return;
    for (const void* each : {address, probe.return_address}) list_of(each).add(Named{each, {}, probe.site});
  });
}

}  // namespace shunt
