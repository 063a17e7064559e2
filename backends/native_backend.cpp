#include "backends/native_backend.hpp"

#include "backends/native/calls.hpp"
#include "backends/native/speed.hpp"
#include "backends/native/stages/offers.hpp"
#include "backends/sparse/own_formats.hpp"

namespace shunt::native {
namespace {

// pptrf works on a copy in full storage. Past this, the host's loop over tpsv or spr needs none.
constexpr double most_unpacked_bytes = 32e6;

// Those that divide their own work. The others are cut into smaller calls by `offer_splits`.
bool has_team_plan(const Call& call) {
  return is_one_of(*call.routine, {&op::symv, &op::spmv, &op::syr, &op::spr, &op::syr2, &op::spr2, &op::syrk,
                                   &op::herk, &op::syr2k, &op::her2k});
}

// Starting a few threads, and their first touch of their memory.
constexpr double pool_start_ns = 0.6e6;
// A task graph also opens hwloc and reads the topology.
constexpr double graph_start_ns = 3e6;

// The plans with several threads. They are a backend of their own, since they have to pay for starting the
// pool.
class PooledKernels : public KernelBackend {
 public:
  PooledKernels(VectorUnit unit, const BackendRequest& request, double start_ns)
      : KernelBackend(request.name, request.wanted, unit), start_ns_(start_ns) {}

  void offer(const Call& call, int threads, std::vector<Offer>& offers) override {
    offer_splits(*this, call, threads, offers);
  }

  Offer team_offer(const Call& call, int threads) {
    return {{this, "team", threads, run_for(*call.routine)}, team_demand(unit(), call, threads)};
  }

  double load_cost_ns() const override { return start_ns_; }

  Demand demand(const Call& call) const override { return kernel_demand(unit(), call); }
  bool blocks_for_cache() const override { return true; }
  // The rest may decline a call, which a part of a split must not.
  bool shares(const Routine& routine) const override {
    const Level level = routine.operation->level;
    return run_for(routine) != nullptr && level != Level::lapack &&
           (level != Level::blas2 || is_one_of(routine, {&op::gemv, &op::ger, &op::gerc}));
  }

  void run_serial(const Call& call) const noexcept override {
    const_cast<PooledKernels*>(this)->run_alone(call);
  }

  bool run_balanced(const Call& call, Arg axis, int threads) const noexcept override {
    return call.is(op::gemm) && with_element_type(call.precision(), [&]<class T>(T) {
             return Team<T>{kernels<T>(), threads}.balanced_gemm(product_of<T>(call), axis == Arg::m);
           });
  }

  bool run_alone(const Call& call) noexcept override {
    Memo memo;
    const Plan::Run run = run_for(*call.routine);
    return run != nullptr && run({.backend = this}, call, memo);
  }

 protected:
  Plan::Run run_for(const Routine& routine) const {
    Plan::Run run = runs_[routine.index].load(std::memory_order_relaxed);
    if (run == nullptr) {
      run = routine.operation->level == Level::lapack ? lapack_run(routine) : blas_run(routine);
      runs_[routine.index].store(run, std::memory_order_relaxed);
    }
    return run;
  }

 private:
  std::string open() override { return {}; }

  double start_ns_;
  mutable std::array<std::atomic<Plan::Run>, routine_count> runs_{};
};

class NativeBackend final : public PooledKernels, public sparse::OwnFormats {
 public:
  NativeBackend(VectorUnit unit, const BackendRequest& request)
      : PooledKernels(unit, request, 0),
        OwnFormats(unit, *this, pooled_),
        pooled_(unit, request, pool_start_ns),
        graphs_(unit, request, graph_start_ns) {
    if (!has_kernels(unit)) leave_out("it needs a processor with AVX2");
    if (!request.path.empty()) leave_out("it is built in, and takes no path");
  }

  void offer(const Call& call, int threads, std::vector<Offer>& offers) override {
    if (call.operation().freedom == Freedom::settled)
      return offer_stages(*this, graphs_, call, threads, offers);
    Plan whole{this, "whole", 1, run_for(*call.routine)};
    if (whole.run == nullptr || is_empty(call)) return;
    if (call.is(op::pptrf) && 2 * bytes_of(call) > most_unpacked_bytes) return;
    if (call.operation().level == Level::blas1) {
      if (is_strided(call)) return;
      whole.contiguous = with_element_type(call.precision(), [&]<class T>(T) {
        return with_level1_kernel(kernels<T>(), call.operation(),
                                  [](auto kernel) { return reinterpret_cast<void*>(kernel); });
      });
    }
    offers.push_back({whole, demand(call)});
    pooled_.offer(call, threads, offers);
    for (const int count : useful_thread_counts(call, threads)) {
      const bool is_graph = call.operation().level == Level::lapack || solves_by_blocks(call, count);
      if (count > 1 && (is_graph || has_team_plan(call)))
        offers.push_back((is_graph ? graphs_ : pooled_).team_offer(call, count));
    }
  }

 private:
  PooledKernels pooled_, graphs_;
};

}  // namespace
}  // namespace shunt::native

namespace shunt {

std::unique_ptr<Backend> make_native_backend_for(VectorUnit unit, const BackendRequest& request) {
  return std::make_unique<native::NativeBackend>(unit, request);
}

std::unique_ptr<Backend> make_native_backend(const BackendRequest& request) {
  return make_native_backend_for(vector_unit(), request);
}

}  // namespace shunt
