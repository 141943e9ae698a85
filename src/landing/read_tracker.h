#pragma once

#include <list>
#include <map>
#include <mutex>

#include "base/id.h"
#include "memory/body.h"

namespace layover::landing {

// Adds up the ranges that were served of each object, for release = "read".
//
// It is bounded: the progress of objects that were not read for longest is forgotten, and such an
// object stays until it is read again or expires.
//
// Threads: any.
class ReadTracker {
 public:
  // True when this range completes the object's `size` bytes.
  bool served(const Id& id, memory::ByteRange range, uint64_t size);

 private:
  struct Progress {
    Id id;
    std::map<uint64_t, uint64_t> ranges;  // Start to end. None touches another.
  };

  void forget(std::list<Progress>::iterator progress);

  std::mutex mutex_;
  std::list<Progress> by_last_read_;
  std::map<Id, std::list<Progress>::iterator> by_id_;
  size_t ranges_ = 0;
};

}  // namespace layover::landing
