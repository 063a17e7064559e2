#include "policy/sparse/handle.hpp"

#include <algorithm>

#include "backends/machine/quietly.hpp"
#include "backends/routine/scalars.hpp"
#include "backends/system/log.hpp"
#include "policy/sparse/track.hpp"
#include "policy/sparse/watch.hpp"

namespace shunt::sparse {
namespace {

// A program has a few. One that has more gets no plans for the rest.
constexpr size_t most_kinds = 64;

struct Expectation {
  ProductKind kind;
  int64_t vectors, calls;
  bool is_new = false;  // a hint that no freeze has acted on
};

// What holds from one freeze or thaw to the next.
struct Edition {
  struct Entry {
    ProductKind kind;
    Terms terms;
    int64_t vectors;
    bool outdated;  // by a later hint
    std::unique_ptr<Track> track;
  };

  bool frozen = false;
  bool broken = false;  // the program has changed the arrays all the same
  Watch watch;
  Shelf shelf;
  std::vector<Entry> entries;
};

class MatrixHandle final : public Handle {
 public:
  MatrixHandle(const Source& source, TrialBudget& budget) : source_(source), budget_(budget) {}

  void expect(const Product& product, int64_t calls) noexcept override {
    const ProductKind kind(product);
    const std::lock_guard lock(mutex_);
    if (calls / 2 > expected_calls(kind) && edition_) {
      for (Edition::Entry& entry : edition_->entries) entry.outdated |= entry.kind == kind;
    }
    note({kind, product.vectors, calls, true});
  }

  void freeze(const Terms& terms) noexcept override {
    std::shared_ptr<Edition> edition = current_edition();
    if (edition == nullptr || !edition->frozen || edition->watch.sees_change()) edition = renew(true, false);
    for (size_t i = 0; edition != nullptr && terms.rule->mode != Mode::host; ++i) {
      std::unique_lock lock(mutex_);
      if (i >= expectations_.size()) return;
      const auto [kind, vectors, calls, is_new] = expectations_[i];
      expectations_[i].is_new = false;
      lock.unlock();
      if (!kind.by_rows) track_for(*edition, {.form = kind.form, .vectors = vectors}, terms);
    }
  }

  void thaw() noexcept override { renew(false, false); }

  const Plan* multiply(const Product& product, const Terms& terms, HostCall host, Account* account) override {
    const bool has_host = terms.host != HostKind::none;
    const Precision precision = std::visit([](const auto& matrix) { return matrix.precision; }, source_);
    if (!(has_host && terms.rule->mode == Mode::host) && !is_zero(product.alpha, precision)) {
      std::shared_ptr<Edition> edition = current_edition();
      if (edition != nullptr && has_host && edition->watch.sees_change()) {
        log(LogLevel::info,
            "a sparse matrix's values have changed behind its handle, which is left to the host");
        edition = renew(false, true);
      }
      Track* track = edition != nullptr && !edition->broken ? track_for(*edition, product, terms) : nullptr;
      if (track != nullptr) return track->multiply(product, host, account);
    }
    const Plan* plan = has_host ? &host_plan : plain_plan();
    multiply_by(plan, std::get_if<Csr>(&source_), product, host);
    return plan;
  }

 private:
  int64_t expected_calls(const ProductKind& kind) const {
    const auto found = std::ranges::find(expectations_, kind, &Expectation::kind);
    return found != expectations_.end() ? found->calls : 0;
  }

  void note(const Expectation& expectation) noexcept try {
    std::erase_if(expectations_, [&](const Expectation& each) { return each.kind == expectation.kind; });
    if (expectations_.size() < most_kinds) expectations_.push_back(expectation);
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): it was only a hint
  }

  std::shared_ptr<Edition> current_edition() {
    std::unique_lock lock(mutex_);
    if (edition_ != nullptr) return edition_;
    lock.unlock();
    return renew(false, false);
  }

  // The calls that one set of values had are a better guess at the next one's than a hint is.
  std::shared_ptr<Edition> renew(bool frozen, bool broken) noexcept {
    std::shared_ptr<Edition> old, fresh;
    unnoticed([&] {
      try {
        fresh = std::make_shared<Edition>();
        fresh->frozen = frozen;
        fresh->broken = broken;
        if (frozen) fresh->watch = std::visit([](const auto& matrix) { return Watch(matrix); }, source_);
      } catch (const std::exception&) {
        fresh.reset();
      }
      const std::lock_guard lock(mutex_);
      old = std::exchange(edition_, fresh);
      for (size_t i = 0; old != nullptr && old->frozen && i < old->entries.size(); ++i) {
        int64_t calls = 0;
        for (const Edition::Entry& entry : old->entries)
          calls += entry.kind == old->entries[i].kind ? entry.track->counted_calls() : 0;
        const auto hint = std::ranges::find(expectations_, old->entries[i].kind, &Expectation::kind);
        if (calls > 0 && (hint == expectations_.end() || !hint->is_new))
          note({old->entries[i].kind, old->entries[i].vectors, calls});
      }
    });
    return fresh;
  }

  // Null without memory. A new track may convert, so it is made outside the lock.
  Track* track_for(Edition& edition, const Product& product, const Terms& terms) noexcept {
    const ProductKind kind(product);
    const auto find = [&]() -> Track* {
      const auto found = std::ranges::find_if(edition.entries, [&](const Edition::Entry& entry) {
        return entry.kind == kind && entry.terms == terms && !entry.outdated;
      });
      return found != edition.entries.end() ? found->track.get() : nullptr;
    };
    std::unique_lock lock(mutex_);
    Track* track = find();
    if (track != nullptr || edition.entries.size() >= most_kinds) return track;
    const int64_t calls = expected_calls(kind);
    lock.unlock();
    quietly([&] {
      auto fresh = std::make_unique<Track>(source_, product, terms, calls,
                                           edition.frozen ? &edition.shelf : nullptr, budget_);
      const std::lock_guard adding(mutex_);
      if (find() == nullptr)
        edition.entries.push_back({kind, terms, product.vectors, false, std::move(fresh)});
      track = find();
    });
    return track;
  }

  Source source_;
  TrialBudget& budget_;
  std::mutex mutex_;  // guards the rest, and the entries of the editions
  std::vector<Expectation> expectations_;
  std::shared_ptr<Edition> edition_;
};

}  // namespace

std::unique_ptr<Handle> make_handle(const Source& source, TrialBudget& budget) noexcept {
  return std::unique_ptr<Handle>(new (std::nothrow) MatrixHandle(source, budget));
}

}  // namespace shunt::sparse
