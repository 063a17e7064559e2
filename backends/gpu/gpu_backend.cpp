#include "backends/gpu/gpu_backend.hpp"

#include <dlfcn.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <cstring>

#include "backends/gpu/hybrid.hpp"
#include "backends/gpu/lapack.hpp"
#include "backends/gpu/residence.hpp"
#include "backends/gpu/sparse/sparse_plans.hpp"
#include "backends/gpu/trouble.hpp"
#include "backends/machine/job.hpp"
#include "backends/system/loader.hpp"
#include "backends/system/log.hpp"
#include "backends/system/private_files.hpp"
#include "backends/system/real_path.hpp"

namespace shunt::gpu {
namespace {

bool exists(const char* path) { return access(path, F_OK) == 0; }

// The driver's threads inherit this mask, and so never take a signal that is meant for the program.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE}) sigdelset(&all, fault);
    pthread_sigmask(SIG_BLOCK, &all, &saved_);
  }
  SignalsBlocked(const SignalsBlocked&) = delete;
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &saved_, nullptr); }

 private:
  sigset_t saved_{};
};

class GpuBackend final : public Backend, public Keeper, public sparse::SparseBackend {
 public:
  explicit GpuBackend(const BackendRequest& request)
      : Backend(request.name, request.wanted), request_(request) {
    if (const std::string problem = find_files(); !problem.empty()) leave_out(problem);
  }

  // Once the card is known, the times can only be longer.
  void offer(const Call& call, int threads, std::vector<Offer>& offers) override {
    if (call.operation().level != Level::blas3 && !has_solver(call)) return;
    const Rates rates = ready() ? rates_ : Rates{};
    const int copiers = useful_copiers(bytes_of(call), threads);
    const Plan plan = has_solver(call) ? Plan{this, "whole", copiers, run<&GpuBackend::solve>}
                                       : Plan{this, "tiles", copiers, run<&GpuBackend::tile>};
    offers.push_back({plan, {.fixed_ns = predict_card_ns(call, rates, copiers)}});

    if (!can_divide(call, threads) || best_library(peers(), call) == nullptr) return;
    const Division division = divide(call, rates, threads, 1);
    // `static` takes no plan that has a set-up, and must not take this one.
    constexpr int setup_ns = 1;
    offers.push_back(
        {{this, "hybrid", threads, run<&GpuBackend::share>, setup_ns}, {.fixed_ns = division.end_ns(1)}});
  }

  double load_cost_ns() const override { return start_up_ns; }

  Origin origin() const override {
    return ready() ? origin_ : Origin{request_.path.empty() ? module_ : request_.path, {}};
  }

  bool keeps(const Call& call) const noexcept override {
    return ready() && !is_empty(call) && can_stay(*card_, call);
  }

  std::unique_ptr<Stay> begin_stay(double bytes, int threads, Departure departure) override {
    return make_residence(*card_, bytes, threads, std::move(departure));
  }

  void offer_copies(const sparse::Profile& profile, int64_t vectors, int threads,
                    std::vector<sparse::CopyOffer>& offers) override {
    const bool is_known = ready();
    const size_t asked_bytes = request_.gpu.memory_bytes != 0 ? request_.gpu.memory_bytes : SIZE_MAX;
    const size_t limit_bytes = is_known ? card_->limit_bytes() : asked_bytes;
    sparse_.offer({profile, vectors, threads}, is_known ? rates_ : Rates{}, limit_bytes, offers);
  }

  std::unique_ptr<sparse::Copy> convert(const Plan& plan, const sparse::Csr& matrix,
                                        const sparse::Profile& profile, int64_t most_bytes) override {
    return sparse_.convert(*card_, rates_, plan, matrix, profile, most_bytes);
  }

 private:
  template <bool (GpuBackend::*way)(const Call&, int)>
  static bool run(const Plan& plan, const Call& call, Memo& /*memo*/) noexcept {
    auto& self = static_cast<GpuBackend&>(*plan.backend);
    return !is_empty(call) && self.card_->serve([&] { return (self.*way)(call, plan.threads); });
  }

  bool tile(const Call& call, int threads) { return run_tiled(*card_, call, peers(), threads); }
  bool solve(const Call& call, int threads) { return run_solver(*card_, call, threads); }
  bool share(const Call& call, int threads) {
    return run_hybrid(*card_, call, peers(), threads, rates_,
                      cpu_lags_[static_cast<size_t>(call.precision())]);
  }

  Peers peers() const { return request_.peers != nullptr ? *request_.peers : Peers(); }

  // Whoever names the libraries is believed about the driver. The second device is WSL's.
  std::string find_files() {
    // CUDA's own variables name libraries to load and logs to write.
    if (getauxval(AT_SECURE) != 0) return "it is not used in a setuid program";
    if (request_.path.empty() && !exists("/dev/nvidiactl") && !exists("/dev/dxg")) {
      return "this machine has no NVIDIA driver: /dev/nvidiactl is missing";
    }
    if (!request_.path.empty()) {
      // Now, since the program may change its folder before CUDA starts.
      const std::optional<std::string> path = real_path(request_.path.c_str());
      if (!path) return request_.path + ": " + strerrordesc_np(errno);
      request_.path = *path;
    }
    module_ = private_file(module_file);
    return exists(module_.c_str()) ? "" : "Shunt was built without the CUDA Toolkit";
  }

  std::string open() override {
    if (const char* problem = problem_with_library(module_.c_str())) return module_ + ": " + problem;
    void* module = dlopen(module_.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (module == nullptr) return dlerror();
    auto* open_device = reinterpret_cast<OpenDevice*>(symbol_from(module, module_entry));
    if (open_device == nullptr) return module_ + " is from another version of Shunt";

    const SignalsBlocked blocked;
    const MpiPlace place = mpi_place();
    const OpenRequest request{request_.path.c_str(), place.local_rank, request_.gpu.tf32};
    OpenReply reply;
    open_device(&request, &reply);
    if (failed(reply.status)) return reply.status.cause.data();

    const CardFacts& facts = reply.facts;
    const size_t ranks_on_card = (place.local_ranks + facts.cards - 1) / facts.cards;
    const size_t limit_bytes = request_.gpu.memory_bytes != 0
                                   ? std::min(request_.gpu.memory_bytes, facts.memory_bytes)
                                   : facts.memory_bytes / 2 / ranks_on_card;
    card_.emplace(*this, request_.wanted, *reply.device,
                  std::max(limit_bytes, GpuOptions::least_memory_bytes));
    rates_ = rates_of(facts);
    const auto [major, minor, patch] = reply.blas_version;
    origin_ = {reply.blas_path, "cuBLAS " + std::to_string(major) + "." + std::to_string(minor) + "." +
                                    std::to_string(patch) + " on " + facts.name.data()};
    log(LogLevel::info, "GPU %d of %d is %s, and Shunt takes up to %zu of its %zu MiB", facts.ordinal,
        facts.cards, facts.name.data(), limit_bytes >> 20, facts.memory_bytes >> 20);
    return problem_with_product();
  }

  // A cuBLAS that has no kernels for this card fails only here.
  std::string problem_with_product() {
    std::array<double, 2> a{3, 5}, b{7, 11};
    double c = 1;
    const double one = 1;
    const Call dot{.routine = find_routine("dgemm"),
                   .trans_a = 'T',
                   .trans_b = 'N',
                   .m = 1,
                   .n = 1,
                   .k = 2,
                   .alpha = &one,
                   .beta = &one,
                   .a = {a.data(), 2},
                   .b = {b.data(), 2},
                   .c = {&c, 1}};
    Copiers copiers(1);
    const Status status = run_on_card(*card_, Tiling(dot, card_->tile_bytes(), 0), copiers).status;
    if (failed(status)) return status.cause.data();
    return c == 77 ? "" : "cuBLAS gives a wrong result for a small dgemm";
  }

  BackendRequest request_;
  std::string module_;
  Origin origin_;
  std::optional<Card> card_;
  Rates rates_;
  std::array<CpuLag, 4> cpu_lags_;  // by precision
  SparsePlans sparse_{*this};
};

}  // namespace
}  // namespace shunt::gpu

std::unique_ptr<shunt::Backend> shunt::make_gpu_backend(const BackendRequest& request) {
  return std::make_unique<gpu::GpuBackend>(request);
}
