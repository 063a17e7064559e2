#include "backends/gpu/level3.hpp"

#include "backends/gpu/trouble.hpp"
#include "backends/routine/check.hpp"
#include "backends/routine/plain_loops.hpp"
#include "backends/split/tiles.hpp"

namespace shunt::gpu {
namespace {

void queue_block(const Tiling& tiling, int64_t block, Queue& queue, DeviceCopies& copies) {
  const int64_t steps = tiling.steps(block);
  if (steps == 0) return;
  const Call first = tiling.step(block, 0);
  const View output = view_of(first, output_of(first));
  const bool reads_output = output_of(first) == Arg::b || !is_zero(first.beta, first.precision());
  for (int64_t index = 0; index < steps; ++index) {
    const Call step = tiling.step(block, index);
    Call placed = step;
    copies.begin_step();
    Operand& placed_output = output_of(step) == Arg::c ? placed.c : placed.b;
    placed_output = index == 0 && reads_output ? copies.read(output) : copies.room_for(output);
    placed.a = copies.read(view_of(step, Arg::a));
    if (output_of(step) == Arg::c && step.operation().args.has(Arg::b)) {
      placed.b = copies.read(view_of(step, Arg::b));
    }
    check(queue.level3(placed));
  }
  using enum DeviceCopies::Then;
  copies.write_back(output, output, tiling.call().is(op::trsm) ? keep : drop);
}

struct QueueBlocks {
  const Tiling& tiling;
  void operator()(Queue& queue, DeviceCopies& copies) const {
    for (int64_t block = 0; block < tiling.blocks(); ++block) queue_block(tiling, block, queue, copies);
  }
};

bool run_by_library(SerialBackend* library, const Call& step, int threads) {
  if (library == nullptr) return false;
  if (!library->shares(*step.routine) || (step.uplo != 0 && step.side == 0)) return library->run_alone(step);
  const bool by_rows = step.side != 0 ? step.side == 'R' : step.m > step.n;
  return run_apart({*library, by_rows ? Arg::m : Arg::n, threads, false}, step);
}

}  // namespace

SerialBackend* best_library(Peers peers, const Call& call) {
  SerialBackend* best = nullptr;
  for (Backend* peer : peers) {
    auto* library = dynamic_cast<SerialBackend*>(peer);
    if (library == nullptr || library->left_out()) continue;
    // One that offers nothing has a reason to stay away from such calls.
    std::vector<Offer> offers;
    library->offer(call, 1, offers);
    if (offers.empty()) continue;
    if (best == nullptr || library->demand(call).efficiency > best->demand(call).efficiency) best = library;
  }
  return best;
}

Progress run_on_card(Card& card, const Tiling& tiling, Copiers& copiers) noexcept {
  const QueueBlocks queue_all{tiling};
  auto [status, written] = card.visit(bytes_on_card(bytes_of(tiling.call())), copiers, std::ref(queue_all));
  if (!failed(status)) return {status, tiling.blocks()};
  int64_t block = 0;
  for (; written > 0; ++block) written -= tiling.steps(block) > 0 ? 1 : 0;
  return {status, block};
}

void finish_on_cpu(const Tiling& tiling, int64_t first, Peers peers, int threads) noexcept {
  SerialBackend* library = nullptr;
  attempt([&] { library = best_library(peers, tiling.call()); });
  if (library != nullptr && !library->load()) library = nullptr;
  for (int64_t block = first; block < tiling.blocks(); ++block) {
    for (int64_t index = 0; index < tiling.steps(block); ++index) {
      const Call step = tiling.step(block, index);
      if (!run_by_library(library, step, threads)) run_by_plain_loops(step);
    }
  }
}

bool run_tiled(Card& card, const Call& call, Peers peers, int threads) noexcept {
  const Tiling tiling(call, card.tile_bytes(), static_cast<int64_t>(card.limit_bytes()));
  Copiers copiers(threads);
  const Progress progress = run_on_card(card, tiling, copiers);
  if (!failed(progress.status)) return true;
  card.report(call, progress.status);
  if (progress.blocks == 0) return false;
  finish_on_cpu(tiling, progress.blocks, peers, threads);
  return true;
}

}  // namespace shunt::gpu
