#include "base/blocking_pool.h"

#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>

namespace layover {

BlockingPool::BlockingPool(size_t threads)
    : threads_(std::make_unique<asio::thread_pool>(threads)) {}

BlockingPool::~BlockingPool() {
  threads_->join();
}

void BlockingPool::submit(std::move_only_function<void()> work) {
  asio::post(*threads_, std::move(work));
}

}  // namespace layover
