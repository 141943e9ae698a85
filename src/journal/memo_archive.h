#pragma once

#include <map>

#include "journal/log.h"
#include "journal/memos.h"

namespace layover::journal {

// The memos that outlived their partition. Each is written here once, and never copied again: these
// partitions go by time alone.
//
// Threads: one at a time, but for `disk_bytes`. Calls block.
class MemoArchive {
 public:
  using Visitor = std::function<void(const Id& key, const Memo& memo)>;

  static Result<MemoArchive> open(Options options, const Clock& clock, const Visitor& replay);

  void add(const Id& key, const Memo& memo);
  Result<> sync() { return log_->sync_blocking(); }
  Result<> drop_expired(Time now);

  uint64_t disk_bytes() const { return log_->span().total_bytes; }

 private:
  void note_expiry(uint32_t partition, Time expires);

  std::unique_ptr<Log> log_;
  std::map<uint32_t, Time> last_expiry_;
};

}  // namespace layover::journal
