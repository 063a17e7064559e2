#include "shim/defer/queue.hpp"

#include <algorithm>

#include "backends/machine/quietly.hpp"
#include "policy/model/roofline.hpp"

namespace shunt {
namespace {

constexpr size_t form_places = 2 * Queue::most_forms;
// Comparing a call with a queued one takes about this long, and may take an eighth of the queued work.
constexpr int64_t comparison_ns = 8;
constexpr int64_t work_for_each_comparing = 8;
// A head start costs about 1 us, and so needs the time in which this many calls are queued.
constexpr uint32_t calls_between_pauses = 128;

template <class T>
std::unique_ptr<T[], decltype(&free)> zeroed(size_t count) {
  auto* memory = static_cast<T*>(calloc(count, sizeof(T)));
  if (memory == nullptr) throw std::bad_alloc();
  return {memory, free};
}

uint8_t scalar_bytes(const Call& call, Arg whole, Arg real) {
  const Signature& args = call.operation().args;
  if (args.has(real)) return is_single(call.precision()) ? 4 : 8;
  return args.has(whole) ? element_bytes(call.precision()) : 0;
}

}  // namespace

Queue::Queue()
    : calls_(zeroed<Queued>(capacity)),
      scalars_(zeroed<Scalars>(capacity + 1)),
      places_(zeroed<uint16_t>(form_places)) {}

uint32_t Queue::route_of(const Route& route) noexcept try {
  const size_t index = std::ranges::find(routes_, route) - routes_.begin();
  if (index == routes_.size()) routes_.push_back(route);
  return index;
} catch (const std::bad_alloc&) {
  return none;
}

uint16_t& Queue::place_of(Key key) const {
  uint64_t hash = 0;
  for (const uint64_t word : key) hash = (std::rotl(hash, 23) ^ word) * 0x9e3779b97f4a7c15;
  for (size_t place = hash >> 48;; ++place) {
    uint16_t& entry = places_[place % form_places];
    if (entry == 0 || keys_[entry - 1] == key) return entry;
  }
}

uint32_t Queue::form_of(const Call& call, uint32_t route) noexcept {
  uint32_t index = known_form(call, route);
  if (index != none || keys_.size() == most_forms) return index;
  const bool is_added = quietly([&] {
    layouts_.resize(keys_.size() + 1);
    forms_.resize(keys_.size() + 1);
    const Key key = key_of(call, route);
    keys_.push_back(key);
    index = keys_.size() - 1;
    place_of(key) = keys_.size();
    layouts_.back() = layout_of(call);
    forms_.back() = {
        .call = call, .route = route, .ns = static_cast<int64_t>(std::min(nominal_ns(call), 1e13))};
    forms_.back().call.result = nullptr;
    forms_.back().scalar_bytes = {scalar_bytes(call, Arg::alpha, Arg::real_alpha),
                                  scalar_bytes(call, Arg::beta, Arg::real_beta)};
    for (size_t i = 0; i < forms_.back().written_bytes.size(); ++i) {
      if (layouts_.back().written[i]) forms_.back().written_bytes[i] = layouts_.back().stripes[i].span();
    }
  });
  return is_added ? index : none;
}

bool Queue::meets(const Queued& queued, const Access& access) const {
  const Layout& layout = layouts_[queued.form];
  const auto meets_operand = [&](size_t i) {
    return (access.writes || layout.written[i]) &&
           overlap(access.footprint, {queued.operands[i], layout.stripes[i]});
  };
  return meets_operand(0) || meets_operand(1) || meets_operand(2);
}

bool Queue::is_settled(size_t which, const void* scalar, uint32_t form) {
  const int bytes = forms_[form].scalar_bytes[which];
  if (bytes == 0) return true;
  const Access access{{scalar, {bytes}}, false};
  Watch& watch = watches_[which];
  const bool is_free = watch.scalar == scalar && watch.bytes == bytes
                           ? std::ranges::none_of(calls().subspan(watch.calls),
                                                  [&](const Queued& queued) { return meets(queued, access); })
                           : may_overtake({access});
  if (is_free) watch = {scalar, bytes, size_};
  return is_free;
}

bool Queue::may_overtake(const Accesses& accesses) {
  for (; survey_.calls < size_; ++survey_.calls) {
    const Queued& queued = calls_[survey_.calls];
    const Layout& layout = layouts_[queued.form];
    survey_.credit_ns += forms_[queued.form].ns / work_for_each_comparing;
    for (size_t i = 0; i < layout.stripes.size(); ++i) {
      if (layout.stripes[i].width != 0) survey_.used.widen(queued.operands[i], layout.stripes[i].span());
    }
  }
  return std::ranges::all_of(accesses, [&](const Access& access) {
    const Footprint& footprint = access.footprint;
    const Hull& hull = access.writes ? survey_.used : written_;
    if (footprint.width == 0 || footprint.end() <= hull.start || hull.end <= footprint.start) return true;
    survey_.credit_ns -= size_ * comparison_ns;
    return survey_.credit_ns >= 0 &&
           std::ranges::none_of(calls(), [&](const Queued& queued) { return meets(queued, access); });
  });
}

bool Queue::take_pause() {
  if (size_ < next_pause_) return false;
  next_pause_ = std::min(size_ + calls_between_pauses, capacity);
  return size_ > 0;
}

void Queue::clear() {
  if (size_ > 0) {
    last_size_ = size_;
    changed_ = false;
  }
  size_ = last_scalars_ = 0;
  published_.store(0, std::memory_order_relaxed);
  next_pause_ = last_size_ >= calls_between_pauses ? 1 : calls_between_pauses;
  survey_ = {};
  written_ = {};
  watches_ = {};
  modes_ = FloatState::current().with_no_flags();
}

void Queue::forget_forms() {
  std::fill_n(places_.get(), form_places, 0);
  keys_.clear();
  changed_ = true;
}

}  // namespace shunt
