#pragma once

#include <memory>

#include "base/task.h"

namespace layover {

// Owns coroutines that run on their own. Await `join` before destroying what they use.
//
// Threads: any.
class TaskGroup {
 public:
  TaskGroup();

  // An exception that escapes `task` is logged, and ends only that task.
  void spawn(const Executor& executor, Task<> task);

  // Returns once no task is running. The group can be used again.
  Task<> join();

  // False if tasks were still running when the time ran out.
  Task<bool> join_for(SteadyClock::duration limit);

  size_t running() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace layover
