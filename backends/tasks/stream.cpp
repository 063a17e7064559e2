#include "backends/tasks/stream.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace shunt {
namespace {

constexpr size_t keys_at_a_time = 32;

TaskId task_of(uint64_t key) { return static_cast<TaskId>(~key); }

// Its holder only moves a few words, unless it has lost its core.
void lock(std::atomic<bool>& locked) {
  constexpr int polls_before_yield = 1000;
  for (int polls = 0; locked.exchange(true, std::memory_order_acquire);) {
    while (locked.load(std::memory_order_relaxed)) {
      spin_pause();
      if (++polls % polls_before_yield == 0) sched_yield();
    }
  }
}

}  // namespace

Stream::Key Stream::key_of(TaskId task) const {
  return static_cast<Key>(outline_->rank_ns(task) >> rank_shift_) << 32 | static_cast<uint32_t>(~task);
}

void Stream::prepare(Outline& outline, const Crew& crew, MakeArena make_arena, Door door) {
  outline.link();
  outline_ = &outline;
  crew_ = crew;
  team_count_ = crew.teams();
  rank_shift_ = static_cast<int>(std::bit_width(static_cast<uint64_t>(outline.totals().path_ns) >> 32));
  share_ns_ = outline.totals().work_ns / crew.threads;
  while (std::ssize(teams_) < team_count_) teams_.push_back(std::make_unique<Team>());
  const std::span teams(teams_.data(), team_count_);
  for (const auto& team : teams) {
    team->ready.clear();
    team->ready.reserve(outline.size());
    team->members = 0;
  }

  progress_.resize(outline.size());
  int64_t roots_ns = 0;
  for (TaskId task = 0; task < outline.size(); ++task) {
    progress_[task].waits_for = static_cast<TaskId>(outline.graph().predecessors(task).size());
    if (outline.wave(task) == 0) roots_ns += outline.rank_ns(task);
  }
  // Each seat brings its team a run of neighbouring first tasks.
  int64_t dealt_ns = 0;
  for (int seat = 0, task = 0; seat < crew.threads; ++seat) {
    Team& team = *teams_[crew.seating->team_of(seat)];
    ++team.members;
    const int64_t until_ns = seat + 1 < crew.threads ? roots_ns / crew.threads * (seat + 1) : INT64_MAX;
    for (; dealt_ns < roots_ns; ++task) {
      if (outline.wave(task) != 0) continue;
      if (dealt_ns + outline.rank_ns(task) / 2 > until_ns) break;
      team.ready.push_back(key_of(task));
      dealt_ns += outline.rank_ns(task);
    }
  }

  uses_arenas_ = make_arena != nullptr && door.admit();
  door_ = door;
  for (const auto& team : teams) {
    std::ranges::make_heap(team->ready);
    team->top.store(team->ready.empty() ? 0 : team->ready.front(), std::memory_order_relaxed);
    if (!uses_arenas_ || team->arena_slots >= team->members) continue;
    if (team->arena != nullptr) team->arena->destroy();
    team->arena = make_arena(team->members);
    uses_arenas_ = team->arena != nullptr;
    team->arena_slots = uses_arenas_ ? team->members : 0;
  }
  left_.store(outline.size(), std::memory_order_relaxed);
  hungry_.store(0, std::memory_order_relaxed);
}

void Stream::push(int team, std::span<const Key> keys) {
  Team& to = *teams_[team];
  lock(to.locked);
  for (const Key key : keys) {
    to.ready.push_back(key);
    std::ranges::push_heap(to.ready);
  }
  to.top = to.ready.front();
  to.locked.store(false, std::memory_order_release);
  bell_.ring();
}

// At most one member's share of them, and at least one if there is any.
size_t Stream::pop(int team, std::span<Key> keys) {
  Team& from = *teams_[team];
  if (from.top == 0) return 0;
  lock(from.locked);
  const size_t count = std::min(keys.size(), (from.ready.size() + from.members - 1) / from.members);
  for (Key& key : keys.first(count)) {
    std::ranges::pop_heap(from.ready);
    key = from.ready.back();
    from.ready.pop_back();
  }
  from.top.store(from.ready.empty() ? 0 : from.ready.front(), std::memory_order_relaxed);
  from.locked.store(false, std::memory_order_release);
  return count;
}

TaskId Stream::take(int team, bool far) {
  for (const int other : crew_.seating->nearest_first(team)) {
    if (Key key = 0; other < team_count_ && pop(other, {&key, 1}) == 1) return task_of(key);
    if (!far) break;
  }
  return no_task;
}

// With the rest of the member's team.
void Stream::share(std::span<Key> keys, const Member& member) {
  if (member.arena != nullptr) {
    std::ranges::sort(keys);
    for (; !keys.empty(); keys = keys.subspan(1)) {
      // Pairs with the load in `work_in_arena`, so that the order does not rest on uninstrumented code.
      std::atomic_ref(progress_[task_of(keys.front())].waits_for).store(0, std::memory_order_release);
      if (!member.arena->spawn(task_of(keys.front()))) break;
    }
  }
  if (!keys.empty()) push(member.team, keys);
}

TaskId Stream::finish(TaskId task, Member& member) {
  if (team_count_ > 1) progress_[task].team = member.team;
  member.left_ns -= outline_->work_ns(task);
  ++member.uncounted;
  Key best = 0;
  std::array<Key, keys_at_a_time> others;
  size_t count = 0;
  for (const TaskId next : outline_->successors(task)) {
    const std::atomic_ref waits_for(progress_[next].waits_for);
    if (waits_for.load(std::memory_order_acquire) != 1 &&
        waits_for.fetch_sub(1, std::memory_order_acq_rel) != 1)
      continue;
    Key key = key_of(next);
    if (const TaskId writer = team_count_ > 1 ? outline_->graph()[next].last_writer : no_task;
        writer != no_task && progress_[writer].team != member.team) {
      push(progress_[writer].team, {&key, 1});
      continue;
    }
    if (key > best) std::swap(key, best);
    if (key != 0) others[count++] = key;
    if (count == others.size()) share({others.data(), std::exchange(count, 0)}, member);
  }
  // Going on finds the data in the core's cache. It gives way to a path that might otherwise end last.
  if (best != 0) {
    const Key top = teams_[member.team]->top.load(std::memory_order_relaxed);
    if (top >> 32 > best >> 32 && 2 * outline_->rank_ns(task_of(top)) > member.left_ns)
      others[count++] = std::exchange(best, 0);
  }
  share({others.data(), count}, member);
  return best != 0 ? task_of(best) : no_task;
}

void Stream::run_from(TaskId task, Member& member, TaskBody body) {
  while (task != no_task) {
    body.run(body.context, task);
    task = finish(task, member);
    if (task != no_task) continue;
    std::array<Key, keys_at_a_time> keys;
    const size_t count = pop(member.team, {keys.data(), member.arena != nullptr ? keys.size() : 1});
    if (count == 0) return;
    task = task_of(keys.front());
    share({keys.data() + 1, count - 1}, member);
  }
}

void Stream::work_in_arena(TaskId first, Member& member, TaskBody body) {
  Team& team = *teams_[member.team];
  auto run = [&](TaskId task) {
    std::ignore = std::atomic_ref(progress_[task].waits_for).load(std::memory_order_acquire);
    // Other teams cannot see into the arena, so it hands them a task when they wait.
    if (task != first && hungry_.load(std::memory_order_relaxed) > 0 && team.top == 0) {
      const Key key = key_of(task);
      push(member.team, {&key, 1});
    } else {
      run_from(task, member, body);
    }
  };
  if (!door_.admit()) return run_from(first, member, body);
  member.arena = team.arena;
  const int inside = first != no_task ? 1 : 0;
  team.in_arena += inside;
  bell_.ring();
  const bool entered = team.arena->visit(
      [](void* visitor, TaskId task) noexcept { (*static_cast<decltype(run)*>(visitor))(task); }, &run,
      first);
  team.in_arena -= inside;
  member.arena = nullptr;
  if (!entered) run_from(first, member, body);
}

void Stream::work(int seat, Worker* self, TaskBody body) {
  Member me = member(seat);
  const bool counts_hunger = uses_arenas_ && team_count_ > 1;
  for (bool over = false;;) {
    TaskId task = no_task;
    const auto ready = [&](bool far) {
      task = take(me.team, far);
      over = task == no_task && left_ == 0;
      return task != no_task || over || (far && uses_arenas_ && teams_[me.team]->in_arena > 0);
    };
    if (counts_hunger) ++hungry_;
    if (!bell_.wait(self, ready) || over) return;
    if (counts_hunger) --hungry_;
    if (uses_arenas_) {
      work_in_arena(task, me, body);
    } else {
      run_from(task, me, body);
    }
    const TaskId count = std::exchange(me.uncounted, 0);
    if (count > 0 && left_.fetch_sub(count) == count) bell_.ring();
  }
}

}  // namespace shunt
