#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <vector>

#include "base/task.h"

namespace layover {

// The cores that this process may use.
size_t usable_cores();

// Threads that each run one io_context.
//
// Must outlive whatever holds a socket, a timer or a waiting coroutine on them.
class EventLoops {
 public:
  explicit EventLoops(size_t threads);
  ~EventLoops();

  // Each loop in turn. Threads: any.
  Executor next();

  // Runs `task` on the first loop, and blocks the calling thread until it ends.
  void run(Task<> task);

  template <class T>
  T run(Task<T> task) {
    std::optional<T> result;
    run(keep(std::move(task), &result));
    return std::move(result).value();
  }

 private:
  template <class T>
  static Task<> keep(Task<T> task, std::optional<T>* result) {
    result->emplace(co_await std::move(task));
  }

  struct Loop;
  std::vector<std::unique_ptr<Loop>> loops_;
  std::atomic<size_t> turn_ = 0;
};

}  // namespace layover
