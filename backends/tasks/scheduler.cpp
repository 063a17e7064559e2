#include "backends/tasks/scheduler.hpp"

#include <algorithm>
#include <utility>

#include "backends/library/private_space.hpp"
#include "backends/machine/load.hpp"
#include "backends/pool/lease.hpp"
#include "backends/system/loader.hpp"
#include "backends/system/log.hpp"
#include "backends/system/private_files.hpp"
#include "backends/tasks/batch.hpp"
#include "backends/tasks/modes.hpp"
#include "backends/tasks/stream.hpp"

namespace shunt {
namespace {

constexpr int64_t tasks_per_thread_in_a_wide_wave = 8;
// oneTBB knows no ranks. That costs 3% to 10% on narrower graphs, and nothing that shows on these.
constexpr int64_t paths_per_thread_for_arenas = 4;
// Loading it takes about 2 ms.
constexpr int64_t worth_loading_arenas_ns = 100'000'000;

ModeChooser choose_mode = mode_by_rule;

// The pool's lease guards it. It is never destroyed, as workers may still be waking from its bells.
class Scheduler {
 public:
  explicit Scheduler(int generation) : generation_(generation) {}
  int generation() const { return generation_; }

  GraphRun prepare(const TaskGraph& graph, const Seating& seating, int threads,
                   const GraphOptions& options) noexcept try {
    outline_.read(graph);
    const Crew crew{&seating, useful_threads(outline_.totals(), threads, seating.home_cores())};
    if (crew.threads == 1) return {};
    GraphRun run{crew.threads, options.mode ? *options.mode : choose_mode(outline_, crew)};
    if (run.mode == GraphMode::batch) {
      batch_.prepare(outline_, crew);
    } else {
      const bool arenas = (options.arenas ? *options.arenas : wants_arenas(crew)) && load_arenas();
      stream_.prepare(outline_, crew, arenas ? make_arena_ : nullptr, door_);
      run.arenas = stream_.uses_arenas();
    }
    return run;
  } catch (const std::exception&) {
    return {};
  }

  void run(const PoolLease& lease, const GraphRun& run, TaskBody body) {
    // The caller's own tile returns when the graph is done, so it has no use for those that it takes back.
    const pthread_t caller = pthread_self();
    const auto tile = [&, body, caller, mode = run.mode](int seat) {
      if (seat > 0 && pthread_self() == caller) return;
      if (mode == GraphMode::batch) return batch_.work(seat, lease.worker(seat), body);
      stream_.work(seat, lease.worker(seat), body);
    };
    lease.run({[](const void* context, int seat) noexcept { (*static_cast<decltype(&tile)>(context))(seat); },
               &tile, run.threads, outline_.totals().work_ns / run.threads});
  }

 private:
  // A thread that waits inside oneTBB spins, and cannot step aside for another process.
  bool wants_arenas(const Crew& crew) {
    const Outline::Totals& totals = outline_.totals();
    const int64_t share_ns = totals.work_ns / crew.threads;
    if (share_ns / paths_per_thread_for_arenas < totals.path_ns || spare_cores() < most_threads) return false;
    wide_graphs_ns_ = std::min(wide_graphs_ns_ + share_ns, worth_loading_arenas_ns);
    return wide_graphs_ns_ == worth_loading_arenas_ns;
  }

  // oneTBB's locks and threads do not survive a fork.
  bool load_arenas() {
    if (generation_ > 0 || std::exchange(tried_arenas_, true)) return make_arena_ != nullptr;
    // oneTBB's constructor uses libstdc++'s thread-local variables, which opening that first allocates.
    Opened module = open_private({"libstdc++.so.6"});
    if (module.handle != nullptr) module = open_private({private_file("tbb.so")});
    door_ = module.door;
    if (module.handle != nullptr)
      make_arena_ = reinterpret_cast<MakeArena>(symbol_from(module.handle, make_arena_symbol));
    log(LogLevel::info, "oneTBB %s%s",
        make_arena_ != nullptr ? "is loaded" : "is not used: ", module.problem.c_str());
    return make_arena_ != nullptr;
  }

  Batch batch_;
  Stream stream_;
  Outline outline_;
  MakeArena make_arena_ = nullptr;
  Door door_;
  int64_t wide_graphs_ns_ = 0;
  int generation_;
  bool tried_arenas_ = false;
};

Scheduler* scheduler = nullptr;

GraphRun run_in_parallel(const TaskGraph& graph, int threads, TaskBody body, const GraphOptions& options) {
  const PoolLease lease;
  if (!lease) return {};
  GraphRun run;
  unnoticed([&] {
    if (scheduler == nullptr || scheduler->generation() != PoolLease::generation())
      scheduler = new (std::nothrow) Scheduler(PoolLease::generation());
    if (scheduler != nullptr) run = scheduler->prepare(graph, lease.seating(), threads, options);
  });
  if (run.threads > 1) scheduler->run(lease, run, body);
  return run;
}

}  // namespace

void set_mode_chooser(ModeChooser chooser) { choose_mode = chooser; }

GraphMode mode_by_rule(const Outline& outline, const Crew& crew) {
  const int64_t waves = outline.totals().waves;
  return waves == 1 || outline.size() >= waves * crew.threads * tasks_per_thread_in_a_wide_wave
             ? GraphMode::batch
             : GraphMode::stream;
}

GraphRun run_graph(const TaskGraph& graph, int threads, TaskBody body, const GraphOptions& options) noexcept {
  threads = std::min({threads, graph.size(), spare_cores()});
  const GraphRun run = threads > 1 ? run_in_parallel(graph, threads, body, options) : GraphRun{};
  if (run.threads == 1) {
    for (TaskId task = 0; task < graph.size(); ++task) body.run(body.context, task);
  }
  return run;
}

void run_graph(const TaskGraph& graph, int threads, TaskBody body) noexcept {
  run_graph(graph, threads, body, {});
}

}  // namespace shunt
