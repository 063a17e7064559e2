// Stream mode: a task starts as soon as its inputs are ready, on the chiplet that last wrote its data.
#pragma once

#include <atomic>
#include <memory>

#include "backends/library/private_space.hpp"
#include "backends/pool/bell.hpp"
#include "backends/tasks/arena.hpp"
#include "backends/tasks/outline.hpp"
#include "backends/tasks/scheduler.hpp"

namespace shunt {

class Stream {
 public:
  // What one thread knows of its own progress.
  struct Member {
    int team = 0;
    int64_t left_ns = 0;  // of an even share of the work
    TaskId uncounted = 0;
    Arena* arena = nullptr;  // while it is inside one
  };

  // With `make_arena`, oneTBB runs each team's tasks, behind that door. May throw std::bad_alloc.
  void prepare(Outline& outline, const Crew& crew, MakeArena make_arena = nullptr, Door door = {});

  bool uses_arenas() const { return uses_arenas_; }

  // One thread's part. The caller's returns when the graph is done, with or without the others.
  void work(int seat, Worker* self, TaskBody body);

  Member member(int seat) const { return {crew_.seating->team_of(seat), share_ns_}; }

  // The team's most pressing task, or if it has none and `far`, that of the nearest team that has one.
  TaskId take(int team, bool far);

  // Passes on the tasks that waited for this one. Returns one to go on with, or `no_task`.
  TaskId finish(TaskId task, Member& member);

 private:
  // A task's rank, and below that its number, inverted. The greatest goes first, and none is 0.
  using Key = uint64_t;

  struct alignas(128) Team {
    std::atomic<bool> locked{false};
    std::atomic<Key> top{0};
    std::vector<Key> ready;  // a heap
    alignas(128) std::atomic<int> in_arena{0};
    int members = 0;
    int arena_slots = 0;
    Arena* arena = nullptr;
  };

  struct Progress {
    TaskId waits_for;
    int team;  // that ran it
  };

  Key key_of(TaskId task) const;
  void push(int team, std::span<const Key> keys);
  size_t pop(int team, std::span<Key> keys);
  void share(std::span<Key> keys, const Member& member);
  void run_from(TaskId task, Member& member, TaskBody body);
  void work_in_arena(TaskId first, Member& member, TaskBody body);

  const Outline* outline_ = nullptr;
  Crew crew_;
  int team_count_ = 0;
  int rank_shift_ = 0;
  int64_t share_ns_ = 0;
  bool uses_arenas_ = false;
  Door door_;
  std::vector<std::unique_ptr<Team>> teams_;
  std::vector<Progress> progress_;

  alignas(128) std::atomic<TaskId> left_{0};
  // Threads that wait, where there are arenas to keep them from work.
  alignas(128) std::atomic<int> hungry_{0};
  Bell bell_;
};

}  // namespace shunt
