#include "backends/split/split.hpp"

#include <algorithm>
#include <array>

#include "backends/routine/strides.hpp"
#include "backends/split/slice.hpp"
#include "backends/split/tiles.hpp"

namespace shunt {
namespace {

// Two threads that write one column fight over the lines near their border: 30 to 100 ns on Zen 5.
constexpr double shared_column_ns = 30;
// Below about a microsecond of work for each thread, no split has won.
constexpr double least_tile_ns = 1000, least_tile_flops_and_bytes = 32'000;
constexpr int64_t least_tile_length = 4;
// Partial sums are Shunt's own memory, and a large output is better divided itself.
constexpr double most_partial_bytes = 2e6;

template <Arg axis, bool strips, bool (*run)(const Cut&, const Call&)>
bool run_split(const Plan& plan, const Call& call, Memo& /*memo*/) noexcept {
  auto& backend = static_cast<SerialBackend&>(*plan.backend);
  if (!backend.can_address(call)) return false;
  return (backend.shares(*call.routine) && run({backend, axis, plan.threads, strips}, call)) ||
         backend.run_alone(call);
}

bool run_along(const Cut& cut, const Call& call) {
  return is_reduction(call, cut.axis) ? run_and_add(cut, call) : run_apart(cut, call);
}

bool is_rank_update(const Call& call) { return call.is(op::syrk) || call.is(op::herk); }

bool can_cut(const Call& call, Arg axis) {
  if (call.side != 0) return axis == (call.side == 'L' ? Arg::n : Arg::m);
  if (is_rank_update(call)) return axis == Arg::k;
  // As NumPy transposes for LAPACK. Other copies stay whole, and so in their reader's cache.
  if (call.is(op::copy)) return axis == Arg::n && far_elements(call) > 0;
  constexpr std::array along_every_size{&op::gemm, &op::gemv, &op::ger,  &op::gerc, &op::scal,
                                        &op::axpy, &op::dot,  &op::dotc, &op::nrm2};
  return call.operation().args.has(axis) && std::ranges::count(along_every_size, &call.operation()) > 0;
}

struct Direction {
  Arg axis;
  const char* name;
  Plan::Run run;
  const char* strips_name;
  Plan::Run run_strips;
};

constexpr std::array directions{
    Direction{Arg::m, "rows", run_split<Arg::m, false, run_along>, "row-strips",
              run_split<Arg::m, true, run_along>},
    Direction{Arg::n, "columns", run_split<Arg::n, false, run_along>, "column-strips",
              run_split<Arg::n, true, run_along>},
    Direction{Arg::k, "inner", run_split<Arg::k, false, run_along>, "inner-strips",
              run_split<Arg::k, true, run_along>},
};

Call narrowed(Call call, Arg axis, int64_t length) {
  integer_field(call, axis) = length;
  return call;
}

Call first_tile(const Call& call, Arg axis, int threads) {
  return narrowed(call, axis, (integer_field(call, axis) + threads - 1) / threads);
}

Demand repeated(Demand demand, double times) {
  demand.fixed_ns *= times;
  demand.flops *= times;
  demand.bytes *= times;
  return demand;
}

class Offers {
 public:
  Offers(SerialBackend& backend, const Call& call, std::vector<Offer>& offers)
      : backend_(backend), call_(call), offers_(offers) {}

  void along(const Direction& direction, int threads) {
    const Arg axis = direction.axis;
    if (!can_cut(call_, axis) || integer_field(call_, axis) < least_tile_length * threads) return;
    double partial_bytes = 0;
    if (is_reduction(call_, axis) && call_.operation().returns == Returns::nothing) {
      const Extent output = call_.operation().extents(call_).c;
      partial_bytes = product(output.rows, output.columns, element_bytes(call_.precision())) * (threads - 1);
      if (partial_bytes > most_partial_bytes) return;
    }
    const Call tile = first_tile(call_, axis, threads);
    const char* name = call_.operation().level == Level::blas1 ? "parts" : direction.name;
    const bool shares_columns = threads > 1 && axis == Arg::m && !call_.is(op::gemv);
    const double sharing_ns = shares_columns ? shared_column_ns * static_cast<double>(call_.n) : 0;
    Demand whole = backend_.demand(tile);
    whole.fixed_ns += sharing_ns;
    if (threads > 1) add(name, threads, direction.run, whole, partial_bytes);

    if (!call_.is(op::gemm) || backend_.blocks_for_cache()) return;
    const int64_t length = integer_field(tile, axis);
    const int64_t step = strip_length(tile, axis);
    if (step < 2 * least_tile_length || step >= length) return;
    Demand demand =
        repeated(backend_.demand(narrowed(tile, axis, step)), product(length, 1) / product(step, 1));
    demand.resident_bytes = bytes_of(tile);
    demand.fixed_ns += sharing_ns;
    add(direction.strips_name, threads, direction.run_strips, demand, partial_bytes);
  }

  void triangle(int threads) {
    if (!is_rank_update(call_) || call_.n < 2 * least_tile_length * threads) return;
    Demand demand = backend_.demand(call_);
    demand.flops /= threads;
    demand.bytes *= (1 + 1.0 / threads) / 2;  // the widest tile reads all of A
    demand.fixed_ns *= 2;
    add("columns", threads, run_split<Arg::n, false, run_triangle>, demand, 0);
  }

  void grid(int threads) {
    if (!call_.is(op::gemm)) return;
    const int rows = grid_rows(call_, threads);
    if (rows == 1 || rows == threads) return;
    const Call tile = first_tile(first_tile(call_, Arg::m, rows), Arg::n, threads / rows);
    add("grid", threads, run_split<Arg::m, false, run_grid>, backend_.demand(tile), 0);
  }

 private:
  // The caller adds partial sums that lie in other cores' caches, at about 4 bytes a nanosecond.
  void add(const char* name, int threads, Plan::Run run, Demand demand, double partial_bytes) {
    if (threads > 1) demand.fixed_ns += fork_join_ns(threads) + partial_bytes / 4;
    offers_.push_back({{&backend_, name, threads, run}, demand});
  }

  SerialBackend& backend_;
  const Call& call_;
  std::vector<Offer>& offers_;
};

}  // namespace

std::vector<int> useful_thread_counts(const Call& call, int most) {
  const double most_useful =
      (flops_of(call) + bytes_of(call)) / least_tile_flops_and_bytes + far_elements_ns(call) / least_tile_ns;
  std::vector<int> counts;
  for (int count = most; count >= 1; count = count > 2 ? std::max(count / 2, 2) : count - 1) {
    if (count <= most_useful) counts.push_back(count);
  }
  return counts;
}

void offer_splits(SerialBackend& backend, const Call& call, int threads, std::vector<Offer>& offers) {
  Offers adding(backend, call, offers);
  for (const int count : useful_thread_counts(call, threads)) {
    for (const Direction& direction : directions) adding.along(direction, count);
    if (count == 1) break;
    adding.triangle(count);
    adding.grid(count);
  }
}

}  // namespace shunt
