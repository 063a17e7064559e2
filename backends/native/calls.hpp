// From a `Call` to the kernels: what the BLAS and LAPACK routines of this backend share.
#pragma once

#include <tuple>

#include "backends/native/team.hpp"
#include "backends/routine/fields.hpp"
#include "backends/split/split.hpp"

namespace shunt::native {

// Every plan of this backend has one of these as its `backend`.
class KernelBackend : public SerialBackend {
 public:
  KernelBackend(const std::string& name, bool wanted, VectorUnit unit)
      : SerialBackend(name, wanted),
        unit_(unit),
        kernels_{&kernels_for<float>(unit), &kernels_for<double>(unit),
                 &kernels_for<std::complex<float>>(unit), &kernels_for<std::complex<double>>(unit)} {}

  VectorUnit unit() const { return unit_; }

  template <class T>
  const Kernels<T>& kernels() const {
    return *std::get<const Kernels<T>*>(kernels_);
  }

 private:
  VectorUnit unit_;
  std::tuple<const Kernels<float>*, const Kernels<double>*, const Kernels<std::complex<float>>*,
             const Kernels<std::complex<double>>*>
      kernels_;
};

// `Routine::run(team, call)` as the function of a plan.
template <class Routine>
Plan::Run run_of(Precision precision) {
  return with_element_type(precision, []<class T>(T) -> Plan::Run {
    return [](const Plan& plan, const Call& call, Memo& /*memo*/) noexcept {
      return Routine::run(
          Team<T>{static_cast<const KernelBackend*>(plan.backend)->kernels<T>(), plan.threads}, call);
    };
  });
}

inline bool is_one_of(const Routine& routine, std::initializer_list<const Operation*> operations) {
  return std::ranges::find(operations, routine.operation) != operations.end();
}

// Calls `use` with the kernel of a level 1 operation that has one.
template <class T, class Use>
auto with_level1_kernel(const Kernels<T>& kernels, const Operation& operation, Use use) {
  if (operation.returns == Returns::element) return use(&operation == &op::dot ? kernels.dot : kernels.dotc);
  if (operation.returns == Returns::real) return use(&operation == &op::nrm2 ? kernels.nrm2 : kernels.asum);
  if (operation.args.has(Arg::y)) return use(&operation == &op::axpy ? kernels.axpy : kernels.copy);
  return use(&operation == &op::scal ? kernels.scal : kernels.real_scal);
}

// Null for a routine that has no kernel.
Plan::Run blas_run(const Routine& routine);
Plan::Run lapack_run(const Routine& routine);

template <class T>
Matrix<T> matrix(const Operand& operand) {
  return {static_cast<T*>(operand.data), operand.ld};
}

template <class T>
Product<T> product_of(const Call& call) {
  return {call.m,
          call.n,
          call.k,
          scalar<T>(call.alpha),
          matrix<T>(call.a).as(call.trans_a),
          matrix<T>(call.b).as(call.trans_b),
          scalar<T>(call.beta),
          matrix<T>(call.c)};
}

template <class T>
Triangle<T> triangle(const Call& call) {
  return {static_cast<T*>(call.a.data), call.n, call.operation().args.has(Arg::lda) ? call.a.ld : 0,
          call.uplo == 'U'};
}

}  // namespace shunt::native
