#pragma once

#include <mutex>

#include "base/task_group.h"
#include "landing/zone.h"

namespace layover::landing {

// Moves on what nobody took in time: to the durable store when it is old or memory is short, and
// away for good after its ttl.
//
// Threads: any. Await `settle` before destroying it.
class Mover {
 public:
  explicit Mover(Zone& zone) : zone_(zone) {}

  // Starts the spills and the expiry in RAM that are due, without waiting for them.
  void move_due(const Executor& executor);

  // Starts removing from the durable store what has expired or lingered enough.
  void sweep_store(const Executor& executor);

  // Waits for what was started.
  Task<> settle();

  // Spills everything. Errors: the durable store's, when some uploads had to stay in RAM.
  Async<> empty_ram();

 private:
  struct Move {
    Bay* bay;
    UploadPtr upload;
    bool expired;
  };

  std::optional<Move> claim_next();
  Task<> work(Move first);
  Async<> carry_out(Move move);
  Task<> sweep(Time now);
  Task<> release_lingering(Time due_by);

  Zone& zone_;
  TaskGroup workers_;
  TaskGroup sweeper_;

  std::mutex mutex_;
  uint64_t leaving_bytes_ = 0;
  bool relieving_pressure_ = false;
  bool emptying_ = false;
  Result<> last_spill_;
  Time failed_at_;
  Time swept_at_;
};

}  // namespace layover::landing
