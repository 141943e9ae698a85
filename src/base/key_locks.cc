#include "base/key_locks.h"

namespace layover {

Task<KeyLocks::Guard> KeyLocks::lock(Id key) {
  std::optional<Latch> turn;
  {
    const std::scoped_lock lock(mutex_);
    const auto [held, was_free] = waiters_.try_emplace(key);
    if (!was_free) turn = held->second.emplace_back();
  }
  if (turn) co_await turn->wait();
  co_return Guard(this, key);
}

void KeyLocks::unlock(const Id& key) {
  const std::scoped_lock lock(mutex_);
  const auto held = waiters_.find(key);
  if (held->second.empty()) {
    waiters_.erase(held);
  } else {
    held->second.front().set();
    held->second.pop_front();
  }
}

}  // namespace layover
