#include "policy/verify/copies.hpp"

#include "backends/defer/footprint.hpp"

namespace shunt {

Places places_of(const Call& call) {
  const Operation& operation = call.operation();
  const Signature& args = operation.args;
  const bool is_lapack = operation.level == Level::lapack;
  const int64_t parts = is_complex(call.precision()) ? 2 : 1;
  std::array<bool, 3> written = layout_of(call).written;
  if (call.is(op::rotm)) written[1] = true;
  if (is_lapack) written = {!call.is(op::potrs) && !call.is(op::getrs), true, false};

  const auto place = [&](const Operand& operand, Extent extent, bool is_vector, bool is_written) {
    if (is_vector) extent = {1, extent.rows};
    return Place{
        operand.data, extent.rows * parts, extent.columns, std::abs(operand.ld) * parts, is_written, 0,
        parts};
  };
  const auto [a, b, c] = operation.extents(call);
  Places places{place(call.a, a, false, written[0]), place(call.b, b, args.has(Arg::x), written[1]),
                place(call.c, c, args.has(Arg::y), written[2])};
  const bool is_rank_update = operation.level == Level::blas3 && call.side == 0;
  const bool is_banded = operation.level == Level::blas2 && args.has(Arg::k);
  if (is_rank_update) {
    places[2].triangle = call.uplo;
  } else if (args.has(Arg::lda) && !is_banded && call.job != 'V') {
    places[0].triangle = call.uplo;
    places[0].lacks_diagonal = !is_lapack && call.diag == 'U';
  }

  if (args.has(Arg::values)) {
    places[3] = {call.lapack->values, call.is(op::geqrf) ? std::min(call.m, call.n) * parts : call.n, 1, 0,
                 true};
  } else if (operation.returns != Returns::nothing) {
    places[3] = {call.result, operation.returns == Returns::element ? parts : 1, 1, 0, true};
  }
  return places;
}

}  // namespace shunt
