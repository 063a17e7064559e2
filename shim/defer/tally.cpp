#include "shim/defer/tally.hpp"

#include "backends/machine/quietly.hpp"
#include "shim/dispatch/books.hpp"

namespace shunt {

void Tally::note(uint32_t form, const Plan* plan, bool shared) noexcept {
  if (!switches.reporting) return;
  // Without memory, it counts for its form's plan.
  quietly([&] {
    const std::lock_guard lock(mutex_);
    ++others_[{form, plan, shared}];
  });
}

void Tally::book(Queue& queue, std::span<const uint32_t> forms, int threads, bool nested,
                 int64_t ns) noexcept {
  try {
    double work_ns = 0;
    for (const uint32_t index : forms) work_ns += product(queue.form(index).ns, queue.form(index).count);
    for (const uint32_t index : forms) {
      const Form& form = queue.form(index);
      const auto add = [&](const Plan* plan, bool shared, uint32_t calls) {
        if (calls == 0) return;
        if (shared && plan != &host_plan)
          plan = intern({.backend = plan->backend, .algorithm = "batch", .threads = threads});
        const Route& route = queue.route(form.route);
        book_calls(route.name, route.site, form.call, nested, plan, calls,
                   product(form.ns, calls, ns) / work_ns);
      };
      std::array<uint32_t, 2> left{form.count - form.shared, form.shared};
      for (auto other = others_.lower_bound({index, nullptr, false}); other != others_.end(); ++other) {
        const auto [its_form, plan, shared] = other->first;
        if (its_form != index) break;
        add(plan, shared, other->second);
        // A call that ran ahead shared the cores, though the agenda may not have it so.
        const uint32_t as_shared = shared ? std::min(other->second, left[1]) : 0;
        left = {left[0] - (other->second - as_shared), left[1] - as_shared};
      }
      add(form.plan, false, left[0]);
      add(form.plan, true, left[1]);
    }
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch)
    // The rest goes unreported.
  }
  others_.clear();
}

}  // namespace shunt
