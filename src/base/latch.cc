#include "base/latch.h"

#include <atomic>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <list>
#include <mutex>

namespace layover {

struct Latch::State {
  using Handler = asio::async_result<asio::use_awaitable_t<>, void()>::handler_type;
  struct Waiter {
    uint64_t ticket;
    Handler handler;
  };

  // Takes the state by value, so that the Latch need not outlive the wait.
  static Task<> park(std::shared_ptr<State> state, uint64_t ticket) {
    return asio::async_initiate<const asio::use_awaitable_t<>, void()>(
        [state = std::move(state), ticket](Handler handler) {
          const std::scoped_lock lock(state->mutex);
          if (state->set) {
            asio::post(std::move(handler));
          } else {
            state->waiters.emplace_back(ticket, std::move(handler));
          }
        },
        asio::use_awaitable);
  }

  static Task<bool> park_for(std::shared_ptr<State> state, SteadyClock::duration limit) {
    if (state->set) co_return true;
    const uint64_t ticket = ++state->tickets;
    asio::steady_timer timer(co_await asio::this_coro::executor, limit);
    timer.async_wait([state, ticket](boost::system::error_code cancelled) {
      if (!cancelled) state->wake_one(ticket);
    });
    co_await park(state, ticket);
    co_return state->set.load();
  }

  void wake_one(uint64_t ticket) {
    const std::scoped_lock lock(mutex);
    const auto waiter = std::ranges::find(waiters, ticket, &Waiter::ticket);
    if (waiter == waiters.end()) return;
    asio::post(std::move(waiter->handler));
    waiters.erase(waiter);
  }

  std::mutex mutex;
  std::atomic<bool> set = false;
  std::atomic<uint64_t> tickets = 0;
  std::list<Waiter> waiters;
};

Latch::Latch() : state_(std::make_shared<State>()) {}

void Latch::set() const {
  // A waiter may destroy this Latch as soon as the flag is up.
  const auto state = state_;
  std::list<State::Waiter> woken;
  {
    const std::scoped_lock lock(state->mutex);
    state->set = true;
    woken.swap(state->waiters);
  }
  for (State::Waiter& waiter : woken) asio::post(std::move(waiter.handler));
}

bool Latch::is_set() const {
  return state_->set;
}

Task<> Latch::wait() const {
  return State::park(state_, 0);
}

Task<bool> Latch::wait_for(SteadyClock::duration limit) const {
  return State::park_for(state_, limit);
}

}  // namespace layover
