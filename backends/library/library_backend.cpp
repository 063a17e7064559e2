#include "backends/library/library_backend.hpp"

#include <array>
#include <mutex>

#include "backends/library/anonymous_pages.hpp"
#include "backends/library/build_id.hpp"
#include "backends/library/private_space.hpp"
#include "backends/library/probe.hpp"
#include "backends/library/version.hpp"
#include "backends/machine/cpu.hpp"
#include "backends/routine/fortran_call.hpp"
#include "backends/routine/infinite_pivots.hpp"
#include "backends/routine/table.hpp"
#include "backends/split/split.hpp"
#include "backends/system/loader.hpp"
#include "backends/system/on_jump.hpp"
#include "backends/system/text.hpp"

namespace shunt {
namespace {

// On AMD processors with AVX-512, BLIS 0.9 takes its AVX2 or plain C kernels. It would abort if asked for
// kernels that it was built without, so this is only for the system's build, and before its first call.
void prefer_avx512_in_blis(const SymbolLookup& find) {
  const auto name_of = reinterpret_cast<const char* (*)(int)>(find("bli_arch_string"));
  if (is_intel() || vector_unit() != VectorUnit::avx512 || name_of == nullptr ||
      find("bli_info_get_version_str") == nullptr)
    return;
  const std::string_view version = reinterpret_cast<const char* (*)()>(find("bli_info_get_version_str"))();
  if (!version.starts_with("0.9") || name_of(0) != std::string_view("skx")) return;
  reinterpret_cast<decltype(&setenv)>(find("setenv"))("BLIS_ARCH_TYPE", "0", 0);
}

// On a processor that it does not know, BLIS takes plain C kernels, at about a quarter of the speed.
double kernel_quality_of(const SymbolLookup& find) {
  const auto name_of = reinterpret_cast<const char* (*)(int)>(find("bli_arch_string"));
  const auto chosen = reinterpret_cast<int (*)()>(find("bli_arch_query_id"));
  return name_of != nullptr && chosen != nullptr && name_of(chosen()) == std::string_view("generic") ? 0.25
                                                                                                     : 1;
}

// MKL opens these parts in the middle of the first call that needs them, and exits if it cannot.
void open_rest_of_mkl(const SymbolLookup& find) {
  constexpr const char* in_thread_layer = "mkl_serv_check_ptr_and_warn";
  const auto bind = reinterpret_cast<void* (*)(const char*)>(find("mkl_serv_load_thread_fun"));
  if (bind != nullptr && find(in_thread_layer) != nullptr) bind(in_thread_layer);
  if (void* open_lapack = find("mkl_serv_load_lapack_dll")) reinterpret_cast<void (*)()>(open_lapack)();
}

// The most that a library allocates for one caller. OpenBLAS has a buffer of 128 MB, and BLIS and MKL pack
// blocks of up to 16 MB, which take twice that from the reserve.
size_t thread_bytes_of(Vendor vendor) {
  return (vendor == Vendor::openblas ? 132 : vendor == Vendor::reference ? 1 : 64) << 20;
}

class LibraryBackend final : public SerialBackend {
 public:
  LibraryBackend(Vendor vendor, const BackendRequest& request)
      : SerialBackend(request.name, request.wanted), vendor_(vendor) {
    LibraryFiles files = find_library_files(vendor, request.path);
    if (files.paths.empty()) leave_out(files.problem);
    paths_ = std::move(files.paths);
  }

  void offer(const Call& call, int threads, std::vector<Offer>& offers) override {
    if (call.operation().level == Level::lapack && vendor_ == Vendor::blis) return;
    if (is_stage(*call.routine) || has_defect(vendor_, call)) return;
    offers.push_back({{this, "whole", 1, run_whole}, demand(call)});
    offer_splits(*this, call, threads, offers);
  }

  // Opening it and starting the pool took 3 to 7 ms with the files cached, and 11 to 23 ms on Skylake-SP.
  double load_cost_ns() const override { return 6e6; }

  bool repeats_bits(const Plan& plan, const Call& call) const override {
    // The kernels that MKL has for other makers' processors have not been tried. Level 3 packs its operands.
    if (vendor_ == Vendor::mkl && !is_intel())
      return call.operation().level == Level::blas3 && plan.inner == nullptr;
    return plan.inner != nullptr || !bits_follow_alignment(vendor_, call);
  }

  bool reads_unit_diagonal() const override { return vendor_ == Vendor::blis; }
  bool uses_loader() const override { return vendor_ == Vendor::mkl; }

  uint32_t build_id() const override {
    const char* kernels = vendor_ == Vendor::openblas ? secure_getenv("OPENBLAS_CORETYPE") : nullptr;
    uint32_t id = stable_hash(lower_case(kernels != nullptr ? kernels : ""));
    for (const std::string& path : paths_) id += build_id_of(path);
    return id;
  }

  Origin origin() const override { return {paths_.empty() ? "" : paths_.front(), ready() ? version_ : ""}; }

  Demand demand(const Call& call) const override {
    Demand demand = serial_demand(vendor_, call);
    demand.efficiency *= kernel_quality_;
    return demand;
  }

  bool shares(const Routine& routine) const override {
    return reentrant_ && functions_[routine.index] != nullptr;
  }

  // OpenBLAS's vector kernels crash on doubles that are aligned to 4 bytes only. Level 3 packs them first.
  bool can_address(const Call& call) const override {
    const auto address = [](const Operand& operand) { return reinterpret_cast<uintptr_t>(operand.data); };
    return (address(call.a) | address(call.b) | address(call.c)) % sizeof(double) == 0 ||
           vendor_ != Vendor::openblas || is_single(call.precision()) ||
           call.operation().level == Level::blas3;
  }

  bool admit_thread() const noexcept override { return door_.admit(); }

  void run_serial(const Call& call) const noexcept override {
    call_fortran(functions_[call.routine->index], call);
  }

  bool run_alone(const Call& call) noexcept override {
    if (functions_[call.routine->index] == nullptr || !can_address(call) || !admit_thread()) return false;
    if (reentrant_) return run_serial(call), true;
    const std::lock_guard lock(turn_);
    const OnJump on_jump([](void* turn) { static_cast<std::mutex*>(turn)->unlock(); }, &turn_);
    run_serial(call);
    return true;
  }

 private:
  static bool run_whole(const Plan& plan, const Call& call, Memo& /*memo*/) noexcept {
    return !is_lu_with_infinite_diagonal(call) && static_cast<LibraryBackend*>(plan.backend)->run_alone(call);
  }

  std::string open() override {
    constexpr const char* gives_up = " tries to end the process at its first call";
    const Opened library = open_private(paths_, thread_bytes_of(vendor_));
    if (library.handle == nullptr) return library.problem;
    door_ = library.door;
    const SymbolLookup find = [&](const char* name) { return symbol_from(library.handle, name); };
    hide_from_threadpoolctl(find);
    if (find("shunt_version") != nullptr) return paths_.front() + " is Shunt itself";
    if (find("dgemm_") == nullptr) return paths_.front() + " is not a BLAS: it has no dgemm_";
    if (paths_.front().starts_with(SHUNT_SYSTEM_LIBDIR "/blis-")) prefer_avx512_in_blis(find);
    IntegerWidth width = IntegerWidth::unknown;
    if (!survives([&] { width = probe_integer_width(find); })) return paths_.front() + gives_up;
    if (width == IntegerWidth::bits64) return paths_.front() + " has 64-bit integers";
    // Where BLIS 0.9 lacks complex kernels it borrows the real ones, but only on the thread that first called
    // it. A tile's bits would depend on the thread that took it.
    if (void* stop_borrowing = find("bli_ind_disable_all")) reinterpret_cast<void (*)()>(stop_borrowing)();
    for (const Routine& routine : routines) {
      void* function = find((std::string(routine.name) + "_").c_str());
      const bool returns_complex =
          routine.operation->returns == Returns::element && is_complex(routine.precision);
      if (function != nullptr && returns_complex && probe_hidden_result(function)) continue;
      functions_[routine.index] = function;
    }
    kernel_quality_ = kernel_quality_of(find);
    // OpenBLAS built without threads has no locks either, and gives concurrent callers wrong results.
    const auto threading = reinterpret_cast<int (*)()>(find("openblas_get_parallel"));
    reentrant_ = threading == nullptr || threading() != 0;
    bool is_right = false;
    const auto first_calls = [&] {
      open_rest_of_mkl(find);
      is_right = multiplies_correctly();
      version_ = version_of(find);
    };
    if (!survives(first_calls)) return paths_.front() + gives_up;
    return is_right ? "" : paths_.front() + " gives a wrong result for a small dgemm";
  }

  // This also makes MKL load its kernels now, and not later on a worker.
  bool multiplies_correctly() const {
    std::array<double, 4> a{1, 2, 3, 4}, b{5, 6, 7, 8}, c{1, 1, 1, 1};
    const double one = 1;
    constexpr size_t dgemm = find_routine("dgemm")->index;
    run_serial({.routine = &routines[dgemm],
                .trans_a = 'N',
                .trans_b = 'N',
                .m = 2,
                .n = 2,
                .k = 2,
                .alpha = &one,
                .beta = &one,
                .a = {a.data(), 2},
                .b = {b.data(), 2},
                .c = {c.data(), 2}});
    return c == std::array<double, 4>{24, 35, 32, 47};
  }

  Vendor vendor_;
  std::vector<std::string> paths_;
  std::string version_;
  Door door_;
  std::array<void*, routine_count> functions_{};
  bool reentrant_ = true;
  std::atomic<double> kernel_quality_{1};
  std::mutex turn_;
};

}  // namespace

std::unique_ptr<Backend> make_library_backend(Vendor vendor, const BackendRequest& request) {
  return std::make_unique<LibraryBackend>(vendor, request);
}

}  // namespace shunt
