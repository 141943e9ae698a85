#include "base/event_loops.h"

#include <sched.h>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/use_future.hpp>
#include <thread>

namespace layover {

size_t usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

struct EventLoops::Loop {
  asio::io_context context{1};
  asio::executor_work_guard<asio::io_context::executor_type> busy{context.get_executor()};
  std::jthread thread{[this] { context.run(); }};
};

EventLoops::EventLoops(size_t threads) {
  while (loops_.size() < threads) loops_.push_back(std::make_unique<Loop>());
}

EventLoops::~EventLoops() {
  // One loop may still be waking another, so all stop before any is destroyed.
  for (const auto& loop : loops_) loop->context.stop();
  for (const auto& loop : loops_) loop->thread.join();
}

Executor EventLoops::next() {
  return loops_[turn_++ % loops_.size()]->context.get_executor();
}

void EventLoops::run(Task<> task) {
  asio::co_spawn(loops_.front()->context, std::move(task), asio::use_future).get();
}

}  // namespace layover
