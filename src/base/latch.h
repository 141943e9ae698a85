#pragma once

#include <memory>

#include "base/task.h"

namespace layover {

// A flag that is set once and that coroutines can wait for. Copies share the flag.
//
// Threads: any. What was written before `set` is visible after a wait that saw it.
class Latch {
 public:
  Latch();

  void set() const;
  bool is_set() const;

  Task<> wait() const;

  // False if the time ran out first.
  Task<bool> wait_for(SteadyClock::duration limit) const;

  bool operator==(const Latch&) const = default;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace layover
