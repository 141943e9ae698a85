#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <vector>

#include "landing/links.h"
#include "landing/shelf.h"

namespace layover::landing {

// Objects that were read in full, kept a little longer for a reader whose download broke unseen.
// Those in RAM are out of the journal already, so their memory can be taken at once.
//
// Threads: any.
class Lingering final : public memory::Evictable {
 public:
  void keep(UploadPtr upload, Time until);

  // For an object in the durable store, which `take_due` will name.
  void keep_stored(UploadName upload, Time until);

  // Null unless it is in RAM.
  UploadPtr find(const Id& slot) const;
  bool contains(const Id& slot) const;
  bool empty() const;

  // The key has moved on.
  void forget(const Id& slot);

  // Drops what is in RAM and due, and gives up to `limit` stored objects that are.
  std::vector<UploadName> take_due(Time now, size_t limit);

  uint64_t evictable_bytes() const override { return evictable_bytes_; }
  bool evict_one() override;

 private:
  using InRam = std::multimap<Time, UploadPtr>;

  void drop(InRam::iterator entry);

  mutable std::mutex mutex_;
  InRam in_ram_;
  std::map<Id, InRam::iterator> in_ram_by_slot_;
  std::multimap<Time, UploadName> stored_;
  std::map<Id, Id> stored_by_slot_;
  std::atomic<uint64_t> evictable_bytes_ = 0;
};

}  // namespace layover::landing
