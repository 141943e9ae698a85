#include "base/task_group.h"

#include <boost/asio/co_spawn.hpp>
#include <mutex>
#include <optional>

#include "base/latch.h"
#include "base/log.h"

namespace layover {

struct TaskGroup::State {
  // Set when the running tasks have ended.
  Latch idle() {
    const std::scoped_lock lock(mutex);
    if (running > 0) return awaited ? *awaited : awaited.emplace();
    const Latch already;
    already.set();
    return already;
  }

  void finished(const std::exception_ptr& thrown) {
    try {
      if (thrown) std::rethrow_exception(thrown);
    } catch (const std::exception& exception) {
      // fmt 9 throws on {:?} of a char pointer.
      log::error("a task ended with an exception: {:?}", std::string_view(exception.what()));
    }
    const std::scoped_lock lock(mutex);
    if (--running > 0 || !awaited) return;
    awaited->set();
    awaited.reset();
  }

  std::mutex mutex;
  size_t running = 0;
  std::optional<Latch> awaited;
};

TaskGroup::TaskGroup() : state_(std::make_shared<State>()) {}

void TaskGroup::spawn(const Executor& executor, Task<> task) {
  {
    const std::scoped_lock lock(state_->mutex);
    ++state_->running;
  }
  asio::co_spawn(executor, std::move(task),
                 [state = state_](const std::exception_ptr& thrown) { state->finished(thrown); });
}

Task<> TaskGroup::join() {
  return state_->idle().wait();
}

Task<bool> TaskGroup::join_for(SteadyClock::duration limit) {
  return state_->idle().wait_for(limit);
}

size_t TaskGroup::running() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->running;
}

}  // namespace layover
