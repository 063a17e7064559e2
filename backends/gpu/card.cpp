#include "backends/gpu/card.hpp"

#include <unistd.h>

#include <algorithm>
#include <chrono>

#include "backends/gpu/trouble.hpp"
#include "backends/system/log.hpp"

namespace shunt::gpu {
namespace {

// 2048 by 2048 doubles: enough blocks for every multiprocessor of a large card.
constexpr size_t largest_tile_bytes = 32 << 20;
// A step needs three tiles, and the rest lets copies overlap and be used again.
constexpr size_t least_tiles_in_limit = 16;
// The waiter may be a constructor, holding the loader's lock that the caller on the card needs.
constexpr std::chrono::seconds patience{30};

}  // namespace

Card::Card(Backend& owner, bool loud, Device& device, size_t limit_bytes)
    : owner_(owner),
      device_(device),
      limit_bytes_(limit_bytes),
      process_(getpid()),
      pool_(device, limit_bytes),
      loud_(loud) {}

int64_t Card::tile_bytes() const {
  return static_cast<int64_t>(std::min(largest_tile_bytes, limit_bytes_ / least_tiles_in_limit));
}

// A child touches neither CUDA nor this object's locks, which another thread may have held at the fork.
bool Card::usable() {
  if (getpid() != process_) lose("CUDA does not work in the child of a fork");
  return !lost_;
}

Card::Outcome Card::visit(size_t bytes, Copiers& copiers, const Work& work) noexcept {
  bytes = std::min(bytes, limit_bytes_);
  Lane* lane = admit(bytes);
  if (lane == nullptr) return {failure(Fault::other, "no turn on the card", "other calls hold it")};
  int saved = 0;
  Outcome outcome{lost_ ? failure(Fault::other, "no turn on the card", "it is lost") : device_.enter(saved)};
  if (failed(outcome.status)) {
    lose(outcome.status.cause.data());
  } else {
    outcome = work_in(*lane, bytes, copiers, work);
    // What stays saves the next call its allocations. The rest is the program's again.
    pool_.trim(lost_ || outcome.status.fault == Fault::no_memory ? 0 : limit_bytes_ / 4);
    device_.leave(saved);
  }
  dismiss(*lane, bytes);
  return outcome;
}

Card::Outcome Card::work_in(Lane& lane, size_t bytes, Copiers& copiers, const Work& work) noexcept {
  const Status prepared = attempt([&] {
    if (lane.queue == nullptr) lane.queue = device_.new_queue();
    if (lane.queue == nullptr) throw std::bad_alloc();
    check(lane.queue->prepare());
    if (!lane.staging) lane.staging.emplace(device_, *lane.queue, tile_bytes());
  });
  if (failed(prepared)) return {prepared};
  DeviceCopies copies(pool_, *lane.staging, *lane.queue, copiers, bytes);
  const Status status = attempt([&] {
    work(*lane.queue, copies);
    copies.flush();
  });
  // An error that spoils the context is returned by every later call, so this tells the two kinds apart.
  if (const Status finished = lane.queue->finish(); failed(finished)) lose(finished.cause.data());
  return {status, copies.written()};
}

void Card::report(const Call& call, const Status& status) {
  log(!lost_ && loud_.exchange(false) ? LogLevel::warn : LogLevel::info,
      "a %s leaves the GPU for the CPU: %s", call.routine->name.data(), status.cause.data());
}

Card::Lane* Card::admit(size_t bytes) {
  std::unique_lock lock(mutex_);
  const auto free_lane = [&] { return std::ranges::find(lanes_, false, &Lane::taken); };
  const auto has_room = [&] {
    return free_lane() != lanes_.end() && promised_bytes_ + bytes <= limit_bytes_;
  };
  if (!freed_.wait_for(lock, patience, has_room)) return nullptr;
  Lane& lane = *free_lane();
  lane.taken = true;
  promised_bytes_ += bytes;
  return &lane;
}

void Card::dismiss(Lane& lane, size_t bytes) {
  const std::lock_guard lock(mutex_);
  lane.taken = false;
  promised_bytes_ -= bytes;
  freed_.notify_all();
}

// While the card is starting, its owner reports the failure itself.
void Card::lose(const char* cause) noexcept {
  if (!lost_.exchange(true) && owner_.ready()) attempt([&] { owner_.leave_out(cause); });
}

}  // namespace shunt::gpu
