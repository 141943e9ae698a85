#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "landing/upload_log.h"
#include "memory/arena_body.h"

namespace layover::landing {

// An upload in RAM.
struct Upload {
  UploadLog::Entry entry = 0;
  store::ObjectName name;
  store::ObjectInfo info;  // Has a stamp.
  std::shared_ptr<const memory::ArenaBody> body;
  uint32_t crc32c = 0;
  memory::Budget::Lease
      bookkeeping;            // For this struct and the index, which tiny objects are all of.
  bool maybe_stored = false;  // A spill was tried. Guarded by the key's lock.
  uint64_t turn = 0;          // Guarded by its shelf.

  const store::Stamp& stamp() const { return info.stamp.value(); }

  // What freeing it gives back.
  uint64_t footprint() const;
};

using UploadPtr = std::shared_ptr<Upload>;

// One bucket's uploads in RAM, by key and by age. Threads: any.
class Shelf {
 public:
  struct Totals {
    size_t objects = 0;
    uint64_t bytes = 0;
    std::optional<Time> oldest;
  };

  // Gives the upload that it replaces, if any.
  UploadPtr put(UploadPtr upload);
  void erase(const Upload& upload);

  UploadPtr find(std::string_view key) const;
  Result<store::Listing> list(const store::ListQuery& query) const;

  // The oldest that is not claimed; but one that was given back waits behind those that came
  // meanwhile.
  UploadPtr next_to_move() const;

  // A claim keeps two movers off the same upload. False if it is claimed or gone.
  bool claim(const Upload& upload);
  void unclaim(const UploadPtr& upload);

  Totals totals() const;

 private:
  void erase_locked(const Upload& upload);

  mutable std::mutex mutex_;
  std::map<std::string_view, UploadPtr> by_key_;
  std::map<uint64_t, UploadPtr> unclaimed_;  // By turn.
  std::multiset<Time> landed_;
  uint64_t turns_ = 0;
  uint64_t bytes_ = 0;
};

}  // namespace layover::landing
