// tbb.so. It is opened in the private namespace, so that its libtbb and libstdc++ are not the program's.
#include "backends/tasks/arena.hpp"

#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include "backends/machine/cpu.hpp"
#include "backends/system/kept_errno.hpp"

namespace shunt {
namespace {

class TbbArena final : public Arena {
 public:
  explicit TbbArena(int slots) : arena_(slots, slots), visitors_(std::max(slots, 2)) { arena_.initialize(); }

  // oneTBB gives each task the floating-point modes of its group's maker, and takes its flags away again.
  bool visit(Run run, void* context, TaskId first) noexcept override {
    Visitor visitor{run, context, FloatState::current()};
    const KeptErrno kept;
    bool entered = false;
    FloatState().install();
    try {
      arena_.execute([&] {
        visitors_[tbb::this_task_arena::current_thread_index()] = &visitor;
        entered = true;
        if (first == no_task) {
          group_.wait();
        } else {
          group_.run_and_wait([&] { visitor.run_task(first); });
        }
      });
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): only entering allocates
    }
    visitor.state.install();
    return entered;
  }

  bool spawn(TaskId task) noexcept override try {
    group_.run([this, task] { visitors_[tbb::this_task_arena::current_thread_index()]->run_task(task); });
    return true;
  } catch (const std::exception&) {
    return false;
  }

  void destroy() noexcept override { delete this; }

 private:
  struct Visitor {
    Run run;
    void* context;
    FloatState state;

    void run_task(TaskId task) {
      state.install();
      run(context, task);
      state = FloatState::current();
    }
  };

  tbb::task_arena arena_;
  tbb::task_group_context context_{tbb::task_group_context::isolated,
                                   tbb::task_group_context::concurrent_wait};
  tbb::task_group group_{context_};
  std::vector<Visitor*> visitors_;  // by slot
};

}  // namespace

extern "C" [[gnu::visibility("default")]] Arena* shunt_make_arena_1(int slots) noexcept try {
  return new TbbArena(slots);
} catch (const std::exception&) {
  return nullptr;
}

}  // namespace shunt
