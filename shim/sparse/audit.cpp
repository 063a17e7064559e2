#include "shim/sparse/audit.hpp"

#include "backends/machine/cpu.hpp"
#include "backends/machine/quietly.hpp"
#include "backends/plan_name.hpp"
#include "backends/system/log.hpp"
#include "policy/verify/sparse_check.hpp"
#include "shim/dispatch/audit.hpp"
#include "shim/dispatch/books.hpp"
#include "shim/engine/runtime.hpp"

namespace shunt {

struct VectorAudit {
  sparse::VectorCheck check;
};

namespace {

void judge(const SparseCall& call, const SparseOperand& matrix, const Plan& plan, bool agrees) {
  const char* routine = call.routine.name.data();
  const bool is_news = !agrees && runtime->retire(call.routine);
  book_check(is_news ? (std::string(routine) + " ").append(name_of(plan)) : "");
  if (!is_news) return;
  const Shape shape = matrix.shape();
  log(LogLevel::error,
      "%s %ld %ld by %s disagrees with the host. The host's results are used, and Shunt's plans are retired "
      "from %s",
      routine, shape.m, shape.n, name_of(plan).c_str(), routine);
}

// In the program's modes, but with no flag or errno left by the second run.
template <class Work>
void repeat_by_host(Work work) {
  const FloatState modes = FloatState::current();
  unnoticed([&] {
    modes.quiet().install();
    work();
  });
}

}  // namespace

VectorAudit* begin_audit(const SparseOperand& matrix, const sparse::Product& product) noexcept {
  VectorAudit* audit = nullptr;
  quietly([&] {
    if (is_drawn(runtime->verified_share())) audit = new (std::nothrow) VectorAudit{{matrix.source, product}};
  });
  return audit;
}

void end_audit(VectorAudit* audit, const SparseCall& call, const SparseOperand& matrix, const Plan& plan) {
  const std::unique_ptr<VectorAudit> owned(audit);
  if (&plan == &host_plan) return;
  owned->check.rewind();
  repeat_by_host([&] { call.forward(); });
  quietly([&] { judge(call, matrix, plan, owned->check.restore_if_right()); });
}

void* audit_product(const SparseCall& call, const SparseOperand& left, const sparse::MatrixProduct& product,
                    ResultMaker& maker, const Plan& plan, void* result) {
  void* hosts = nullptr;
  repeat_by_host([&] {
    if (is_drawn(runtime->verified_share())) hosts = maker.by_host();
  });
  if (hosts == nullptr) return result;
  bool agrees = true;
  quietly([&] {
    const std::optional<sparse::Csr> planned = maker.view(result), expected = maker.view(hosts);
    if (!planned || !expected) return;
    agrees = sparse::results_agree(product, *planned, *expected);
    judge(call, left, plan, agrees);
  });
  maker.discard(agrees ? hosts : result);
  return agrees ? result : hosts;
}

}  // namespace shunt
