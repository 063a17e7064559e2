// What code from the compiler plugin calls, in libshunt.so. Needs only libc.
#include "shim/front/loop_api.hpp"

#include <atomic>
#include <cmath>
#include <cstdlib>

#include "backends/machine/job.hpp"
#include "backends/system/loader.hpp"
#include "backends/system/text.hpp"
#include "shim/engine/engine.hpp"

// Opening the engine, deciding a first call and ending took 0.8 ms in a fresh process, and 1.3 to 1.6 ms in
// one that had filled the caches.
double shunt_loop_debt_ns = 1.5e6;
int32_t shunt_probes_wanted = 0;

namespace shunt {
namespace {

std::atomic<const LoopApi*> loops{nullptr};

bool is_set(const char* name) {
  const char* value = secure_getenv(name);
  return value != nullptr && !trimmed(value).empty();
}

double debt_ns() { return std::atomic_ref(shunt_loop_debt_ns).load(std::memory_order_relaxed); }
void set_debt(double ns) { std::atomic_ref(shunt_loop_debt_ns).store(ns, std::memory_order_relaxed); }

// A user who asks for a report, a policy or checks means every nest. MPI ranks rely on equal bits.
[[gnu::constructor]] void read_environment() {
  shunt_probes_wanted = is_set("SHUNT_REPORT") ? 1 : 0;
  if (shunt_probes_wanted != 0 || is_set("SHUNT_POLICY") || is_set("SHUNT_VERIFY") || mpi_place().launched)
    set_debt(0);
}

}  // namespace

bool has_paid_debt(double saved_ns) {
  const double debt = debt_ns();
  if (debt > saved_ns) set_debt(debt - saved_ns);
  return debt <= saved_ns;
}

const LoopApi* open_loops() {
  const LoopApi* known = loops.load(std::memory_order_acquire);
  // Another thread's nest may have stored its remainder after the debt was settled.
  if (known != nullptr && debt_ns() == 0) return known;
  const Engine* opened = engine();
  settle_loop_debt(opened != nullptr);
  return loops = opened != nullptr ? opened->loops : nullptr;
}

void settle_loop_debt(bool is_open) { set_debt(is_open ? 0 : HUGE_VAL); }

}  // namespace shunt

using shunt::loop::Run;

bool shunt_loop_begin(Run* run, const shunt::loop::Site* site, const shunt::loop::View* views,
                      double flops) noexcept {
  const shunt::LoopApi* loops = shunt::open_loops();
  return loops != nullptr && loops->begin(run, site, views, flops);
}

void shunt_loop_step(Run* run, int32_t step, double alpha, double beta) noexcept {
  shunt::loops.load()->step(run, step, alpha, beta);
}

void shunt_loop_end(Run* run) noexcept { shunt::loops.load()->end(run); }

bool shunt_region_begin(const void* const* routines, int32_t count) noexcept {
  const link_map* own = shunt::object_at(&shunt::loops);
  for (int32_t i = 0; i < count; ++i) {
    if (shunt::object_at(routines[i]) != own) return false;
  }
  const shunt::Engine* opened = shunt::engine();
  return opened != nullptr && opened->begin_region_if_useful(__builtin_return_address(0));
}

void shunt_probe(const shunt::loop::Source* source) noexcept {
  if (const shunt::LoopApi* loops = shunt::open_loops()) loops->probe(source, __builtin_return_address(0));
}
