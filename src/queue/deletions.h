#pragma once

#include <deque>
#include <functional>
#include <mutex>
#include <vector>

#include "base/task_group.h"
#include "journal/journal.h"

namespace layover::queue {

// Told the token of a message that a receiver deleted.
using OnDeleted = std::function<Async<>(std::string token)>;

// Tells the owner of each deleted message's token, until that succeeds, and only then lets the
// journal forget the message. So a crash in between repeats the telling and never skips it.
//
// Threads: any. Await `stop` before destroying it.
class Deletions {
 public:
  Deletions(journal::Journal& journal, OnDeleted on_deleted)
      : journal_(journal), on_deleted_(std::move(on_deleted)) {}

  // If the deletes are `durable`, waits a little for the outcome, so that it is usually seen at
  // once. If not, defers them and gives that error.
  Async<> tell_if(Result<> durable, std::vector<journal::EntryId> entries);

  // Leaves them to `retry`.
  void defer(std::span<const journal::EntryId> entries);

  // Starts on what was deferred or failed, without waiting for it.
  void retry(const Executor& executor);

  Task<> stop();

 private:
  Task<> tell_one(journal::EntryId entry);
  Async<> pass_token(journal::EntryId entry);
  Task<> work_off_deferred();

  journal::Journal& journal_;
  const OnDeleted on_deleted_;
  TaskGroup batches_;
  TaskGroup retrying_;

  std::mutex mutex_;
  std::deque<journal::EntryId> deferred_;
  SteadyClock::time_point retry_at_;
};

}  // namespace layover::queue
