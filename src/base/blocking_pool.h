#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <type_traits>

#include "base/latch.h"
#include "base/task.h"

namespace boost::asio {
class thread_pool;
}

namespace layover {

// Threads for work that waits on a disk, which a connection's thread must never do.
//
// Threads: any. Destruction finishes the work that was submitted.
class BlockingPool {
 public:
  explicit BlockingPool(size_t threads);
  ~BlockingPool();

  void submit(std::move_only_function<void()> work);

  // Gives the result of `work`, which may refer to the awaiting coroutine's locals.
  template <class Work>
  Task<std::invoke_result_t<Work>> run(Work work) {
    std::optional<std::invoke_result_t<Work>> result;
    const Latch done;
    submit([&result, &work, done] {
      result.emplace(work());
      done.set();
    });
    co_await done.wait();
    co_return std::move(result).value();
  }

 private:
  std::unique_ptr<asio::thread_pool> threads_;
};

}  // namespace layover
