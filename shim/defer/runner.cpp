#include "shim/defer/runner.hpp"

#include "backends/machine/quietly.hpp"
#include "backends/pool/pool.hpp"
#include "backends/routine/fortran_call.hpp"
#include "backends/routine/scalars.hpp"
#include "backends/system/clock.hpp"
#include "backends/tasks/scheduler.hpp"
#include "policy/model/host_threads.hpp"
#include "policy/model/roofline.hpp"
#include "shim/dispatch/thread_state.hpp"
#include "shim/engine/runtime.hpp"
#include "shim/host/precautions.hpp"

namespace shunt {
namespace {

// A call this long gains as much from its threaded plan as from running beside others.
constexpr int64_t least_large_ns = 400'000;
// A timed call costs 250 ns more.
constexpr int64_t ns_between_samples = 25'000;
// Asking the policy about a form again takes 50 ns, and waits for this much work for each form.
constexpr int64_t ns_between_reviews = 10'000;
// A head start ends at the first form that has no plan yet.
constexpr size_t most_reviewed_ahead = 256;

// Debian's serial OpenBLAS gives concurrent callers wrong results. The reference and BLIS call back into a
// drop-in, which may then want the loader's lock while the caller holds it.
bool workers_may_call(const Host& host, const Call& call, const Situation& situation) {
  const bool is_safe = host.vendor == Vendor::mkl || (host.vendor == Vendor::openblas && !host.is_serial);
  return is_safe && (situation.host_threads == 1 || !host_would_thread(call));
}

// The thread whose queue it is has a frame and a shelter around all of it.
void call_host(const Route& route, const Call& call) {
  if (this_thread != nullptr && this_thread->innermost != nullptr)
    this_thread->host_in_use.store(route.host, std::memory_order_relaxed);
  with_precautions(route.host, symbol_of(*call.routine, Abi::fortran),
                   [&] { call_fortran(route.function, call); });
}

Keeper* keeper_of(const Plan& plan) { return dynamic_cast<Keeper*>(plan.backend); }

const Plan* trial_plan(const Choice& choice, uint64_t calls, uint64_t shape_calls) noexcept try {
  return choice.decision != nullptr ? choice.decision->begin(calls, shape_calls) : choice.plan;
} catch (const std::exception&) {
  return &host_plan;
}

}  // namespace

Runner::Runner(Queue& queue) : queue_(queue) { forms_.reserve(Queue::most_forms); }

void Runner::run(bool nested) noexcept {
  const int64_t start_ns = switches.reporting ? now_ns() : 0;
  unnoticed([&] { prepare(); });
  head_start_.reset();
  for (const Agenda::Step& step : agenda_.steps())
    step.graph != nullptr ? run_graph(step) : step.threads > 1 ? run_shared(step) : run_in_turn(step);
  stay_.reset();
  if (!switches.reporting) return;
  const int threads = std::ranges::max(agenda_.steps(), {}, &Agenda::Step::threads).threads;
  unnoticed([&] { tally_.book(queue_, forms_, threads, nested, now_ns() - start_ns); });
}

Situation Runner::situation_of(const Form& form) const {
  return runtime->situation(*queue_.route(form.route).host, *form.call.routine, false);
}

void Runner::follow_settings() noexcept {
  Situation situation = situation_of(queue_.form(queue_.calls()[0].form));
  if (runtime->saves_cpu()) situation.threads = 1;
  const uint64_t settings = settings_tag();
  if (situation == situation_ && settings == settings_) return;
  ++epoch_;
  agenda_holds_ = false;
  situation_ = situation;
  settings_ = settings;
}

void Runner::prepare() noexcept {
  follow_settings();
  ++unreviewed_runs_;
  if (!queue_.repeats()) {
    for (const uint32_t index : forms_) {
      if (queue_.has_form(index)) queue_.form(index).count = 0;
    }
    forms_.clear();
    work_ns_ = 0;
    for (const Queued& call : queue_.calls()) {
      Form& form = queue_.form(call.form);
      if (form.count++ == 0) forms_.push_back(call.form);
      work_ns_ += form.ns;
    }
    unreviewed_runs_ = 1;
    agenda_holds_ = false;
  }
  if (!agenda_holds_ || unreviewed_runs_ * work_ns_ >= forms_.size() * ns_between_reviews) {
    for (const uint32_t index : forms_) {
      Form& form = queue_.form(index);
      const bool was_alone = form.alone;
      form.calls += form.count * unreviewed_runs_;
      review(form);
      agenda_holds_ = agenda_holds_ && form.alone == was_alone;
    }
    unreviewed_runs_ = 0;
  }
  if (!agenda_holds_) draw_up(0);
  is_flat_ = agenda_.is_flat();
  skipped_ = head_start_.done();
  if (skipped_ > 0 && !is_flat_) draw_up(std::exchange(skipped_, 0));
}

void Runner::draw_up(uint32_t first) noexcept {
  agenda_holds_ = first == 0;
  const std::span<const Queued> calls = queue_.calls().subspan(first);
  for (const uint32_t index : forms_) queue_.form(index).shared = 0;
  try {
    const size_t threads = situation_.threads;
    if (lanes_.size() < threads) lanes_ = std::vector<Lane>(threads);
    agenda_.draw_up(queue_, calls, work_ns_, situation_.threads);
  } catch (const std::bad_alloc&) {
    agenda_.keep_order(calls);
  }
}

// Where the same bits are promised, a call keeps the plan that it has outside a queue. If that is threaded
// and the pool is taken, its tiles run in turn.
void Runner::review(Form& form) noexcept {
  const bool is_new = std::exchange(form.epoch, epoch_) != epoch_;
  const auto situation = [&] {
    Situation chosen = situation_of(form);
    if (form.learns) chosen.threads = 1;
    return chosen;
  };
  if (is_new) {
    form.learns = runtime->mode_of(*form.call.routine) == Mode::learn;
    form.choice = runtime->choose(form.call, situation());
  }
  const Plan* plan =
      form.choice.decision != nullptr ? form.choice.decision->settled(form.calls) : form.choice.plan;
  if (!is_new && plan == form.plan) return;
  const bool is_large = form.ns >= least_large_ns || keeper_of(*plan) != nullptr;
  form.plan = plan;
  form.wide = is_large || (form.learns && form.ns >= least_wide_ns && situation_.threads > 1);
  form.alone = is_large || (plan == &host_plan &&
                            !workers_may_call(*queue_.route(form.route).host, form.call, situation()));
}

bool Runner::can_go_ahead(const Form& form) const {
  return form.epoch == epoch_ && form.ns < least_wide_ns && !form.wide && !form.alone;
}

// An agenda of several steps would have to be drawn up again for the calls that are left.
void Runner::start_ahead(std::atomic<bool>& at_work) noexcept {
  const std::span<const Queued> waiting = queue_.calls().subspan(head_start_.done());
  if (!is_flat_ || waiting.empty()) return;
  follow_settings();
  if (situation_.threads == 1) return;
  for (const Queued& call : waiting.first(std::min(waiting.size(), most_reviewed_ahead))) {
    if (Form& form = queue_.form(call.form); form.epoch != epoch_) review(form);
  }
  const Form& next = queue_.form(waiting[0].form);
  if (!can_go_ahead(next)) return;
  const auto tile = [](const void* self, int) noexcept {
    static_cast<Runner*>(const_cast<void*>(self))->run_ahead();
  };
  const int64_t expected_calls = std::max<int64_t>(std::ssize(waiting), queue_.last_size());
  head_start_.begin({tile, this, 2, expected_calls * next.ns / situation_.threads}, at_work);
}

void Runner::run_ahead() noexcept {
  Cursor cursor{.calls = &queue_[0], .is_caller = false, .shared = true};
  head_start_.follow([&](uint32_t index) {
    const uint32_t form = queue_[index].form;
    if (form != cursor.form && !can_go_ahead(queue_.form(form))) return false;
    run_calls(cursor, index, index + 1);
    return true;
  });
}

void Runner::run_in_turn(const Agenda::Step& step) noexcept {
  Cursor cursor{.calls = agenda_.calls(), .is_caller = true, .shared = false};
  for (uint32_t begin = std::max(step.begin, skipped_); begin < step.end;) {
    uint32_t end = begin;
    for (; end < step.end && !queue_.form(agenda_[end].form).wide; ++end) {
      if (stay_) stay_->yield_to(queue_.call_of(agenda_[end]));
    }
    run_calls(cursor, begin, end);
    if (end < step.end) run_wide(end++);
    begin = end;
  }
}

Runner::Cursor Runner::shared_cursor(pthread_t caller) const {
  return {.calls = agenda_.calls(), .is_caller = pthread_equal(pthread_self(), caller) != 0, .shared = true};
}

void Runner::run_graph(const Agenda::Step& step) noexcept {
  run_tasks(*step.graph, step.threads, [this, caller = pthread_self()](TaskId task) {
    Cursor cursor = shared_cursor(caller);
    run_calls(cursor, task, task + 1);
  });
}

// Each thread starts on its own share, so that a repeated region finds its data in the same caches. When
// that is done, it takes from the far end of the others'.
void Runner::run_shared(const Agenda::Step& step) noexcept {
  for (uint32_t i = step.begin; stay_ && i < step.end; ++i) stay_->yield_to(queue_.call_of(agenda_[i]));
  const int threads = step.threads;
  const uint64_t first = agenda_.chunk_of(step, skipped_), chunks = step.first_chunk + step.chunks - first;
  if (chunks == 0) return;
  const auto edge = [&](int share) { return static_cast<uint32_t>(first + chunks * share / threads); };
  // The first share is for the worker that had the head start.
  for (int share = 0; share < threads; ++share)
    lanes_[(share + 1) % threads].fill({edge(share), edge(share + 1)});
  run_tiles(threads, step.ns / threads, [this, threads, caller = pthread_self()](int own) {
    Cursor cursor = shared_cursor(caller);
    for (int i = 0; i < threads; ++i) {
      Lane& lane = lanes_[(own + i) % threads];
      const auto one = [](Lane::Pieces /*left*/) { return uint32_t{1}; };
      for (Lane::Pieces chunk{}; (chunk = lane.take(i == 0, one)).size() > 0;)
        run_calls(cursor, std::max(agenda_.chunk_start(chunk.begin), skipped_),
                  agenda_.chunk_start(chunk.end));
    }
  });
}

// Calls of one form that follow each other are a batch: they share a `Call`, a memo and a bare kernel.
void Runner::run_calls(Cursor& cursor, uint32_t begin, uint32_t end) noexcept {
  Call& call = cursor.call;
  for (uint32_t index = begin; index < end; ++index) {
    const Queued& queued = cursor.calls[index];
    const Form& form = queue_.form(queued.form);
    if (cursor.is_caller) untimed_ns_ += form.ns;
    if (cursor.is_caller && untimed_ns_ >= ns_between_samples && form.learns) {
      run_sample(queued, cursor.shared);
      continue;
    }
    if (queued.form != cursor.form) {
      cursor.form = queued.form;
      call = form.call;
      cursor.memo = {};
    } else if (queued.scalars == cursor.scalars && cursor.bare != nullptr) {
      cursor.bare(queued.operands[0], queued.operands[1], queued.operands[2]);
      continue;
    }
    cursor.scalars = queued.scalars;
    cursor.bare = nullptr;
    queue_.fill(call, queued);
    if (form.plan == &host_plan) {
      call_host(queue_.route(form.route), call);
    } else if (!form.plan->run(*form.plan, call, cursor.memo)) {
      tally_.note(queued.form, recover(form, call, *form.plan), cursor.shared);
    } else if (cursor.memo.shortcut != nullptr && call.is(op::gemm) && !is_scaled(call, call.precision())) {
      cursor.bare = cursor.memo.shortcut->bare;
    }
  }
}

// Only the caller takes part in trials, since the policy may use the loader.
void Runner::run_sample(const Queued& queued, bool shared) noexcept {
  const Form& form = queue_.form(queued.form);
  const int64_t calls = std::exchange(untimed_ns_, 0) * (shared ? situation_.threads : 1) / form.ns;
  const Plan* plan = nullptr;
  unnoticed([&] {
    plan = trial_plan(form.choice, calls, form.calls);
    const bool needs_cores = plan == &host_plan
                                 ? !workers_may_call(*queue_.route(form.route).host, form.call, situation_)
                                 : keeper_of(*plan) != nullptr;
    if (needs_cores && (shared || stay_)) plan = form.plan;
  });
  run_timed(queued, *plan, form.choice.decision, plan == form.plan ? calls : 1, shared);
}

void Runner::run_wide(uint32_t index) noexcept {
  const Queued& queued = agenda_[index];
  const Form& form = queue_.form(queued.form);
  const Call call = queue_.call_of(queued);
  Choice choice;
  const Plan* plan = nullptr;
  bool on_card = false;
  unnoticed([&] {
    choice = runtime->choose(call, situation_of(form));
    plan = trial_plan(choice, 1, form.calls);
    // A challenger has to be timed, or its trial would never end.
    const bool is_on_trial = choice.decision != nullptr && plan != choice.decision->settled(form.calls);
    on_card = !is_on_trial && stays(*plan, call);
  });
  if (on_card) return stay_->take(call, index);
  if (stay_) keeper_of(*plan) != nullptr ? stay_.reset() : stay_->yield_to(call);
  run_timed(queued, *plan, choice.decision, 1, false);
}

void Runner::run_timed(const Queued& queued, const Plan& plan, Decision* decision, int64_t calls,
                       bool shared) noexcept {
  const Form& form = queue_.form(queued.form);
  const Call call = queue_.call_of(queued);
  Memo memo;
  const int64_t start_ns = now_ns();
  const Plan* used = &plan != &host_plan && plan.run(plan, call, memo) ? &plan : recover(form, call, plan);
  const int64_t ns = now_ns() - start_ns;
  if (used != form.plan) tally_.note(queued.form, used, shared);
  if (decision == nullptr) return;
  quietly([&] {
    decision->observe({&plan, static_cast<double>(ns), nominal_ns(call), static_cast<double>(calls)});
  });
}

// By the plan for shapes that are not set up, or by the host. Says which.
const Plan* Runner::recover(const Form& form, const Call& call, const Plan& declined) noexcept {
  const Plan* spare = &host_plan;
  if (declined.setup_ns > 0 && form.learns && form.choice.decision != nullptr)
    spare = form.choice.decision->unprepared();
  if (Memo memo; spare != &host_plan && spare->run(*spare, call, memo)) return spare;
  const Route& route = queue_.route(form.route);
  std::unique_lock lock(one_in_host_, std::defer_lock);
  if (form.plan != &host_plan) lock.lock();
  call_host(route, call);
  return &host_plan;
}

// A lone call is better off with its own plan, which overlaps its copies with its work.
bool Runner::stays(const Plan& plan, const Call& call) noexcept try {
  Keeper* keeper = keeper_of(plan);
  if (keeper == nullptr || !keeper->keeps(call)) return false;
  if (stay_) return true;
  double bytes = 0;
  int64_t calls = 0;
  for (const uint32_t index : forms_) {
    const Form& form = queue_.form(index);
    if (!form.wide || !keeper->keeps(form.call)) continue;
    bytes += bytes_of(form.call) * form.count;
    calls += form.count;
  }
  if (calls < 2) return false;
  const Plan* resident = intern({.backend = plan.backend, .algorithm = "resident", .threads = plan.threads});
  stay_ = keeper->begin_stay(bytes, plan.threads, [this, &plan, resident](uint32_t index, bool done) {
    const Queued& queued = agenda_[index];
    done ? tally_.note(queued.form, resident, false) : run_timed(queued, plan, nullptr, 1, false);
  });
  return true;
} catch (const std::bad_alloc&) {
  return false;
}

}  // namespace shunt
