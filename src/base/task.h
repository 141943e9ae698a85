#pragma once

// Boost 1.81's awaitable.hpp uses std::exchange without including it.
#include <utility>
// clang-format off: keep the order
#include <boost/asio/awaitable.hpp>
#include <boost/asio/this_coro.hpp>
// clang-format on

#include "base/clock.h"
#include "base/result.h"

namespace layover {

namespace asio = boost::asio;

using Executor = asio::any_io_executor;

// A coroutine. It stays on the thread that started it, whichever thread wakes it.
template <class T = void>
using Task = asio::awaitable<T>;

// A coroutine that can fail.
template <class T = void>
using Async = Task<Result<T>>;

Task<> sleep_for(SteadyClock::duration time);

// Lets the thread's other coroutines run.
Task<> yield();

}  // namespace layover
