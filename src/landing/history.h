#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <deque>
#include <mutex>
#include <vector>

#include "base/clock.h"
#include "base/id.h"

namespace layover::landing {

// What can happen to an upload, roughly in order.
enum class Step : uint8_t {
  kLandedInRam,
  kLandedInStore,
  kRecovered,
  kRetried,
  kQueued,
  kDeferred,
  kDownloaded,
  kSpillTried,
  kSpilled,
  kReleased,
  kExpired,
  kOverwritten,
  kLost,
};

inline constexpr auto kStepNames = std::to_array<std::string_view>(
    {"landed in RAM", "landed in the durable store", "recovered after a restart",
     "sent again by its uploader", "event queued", "answered before its event was queued",
     "first download", "spill started", "spilled", "released", "expired", "overwritten", "lost"});

struct Story {
  Id id;
  Id slot;
  uint64_t size = 0;
  std::array<Time, kStepNames.size()>
      times{};  // When each step first happened; zero if it did not.

  bool has(Step step) const { return times.at(std::to_underlying(step)) != Time(); }
};

// The stories of the latest uploads. They are kept in RAM only. Threads: any.
class History {
 public:
  static constexpr size_t kStories = 100'000;

  explicit History(const Clock& clock) : clock_(clock) {}

  void begin(const Id& id, const Id& slot, uint64_t size, Step step, Time when);

  // Ignores an upload that it has forgotten.
  void note(const Id& id, Step step);

  std::optional<Story> find(const Id& id) const;

  // Whether the upload is known to have lived in RAM alone, so that the durable store need not be
  // asked.
  bool never_stored(const Id& id) const;

  // Oldest first.
  std::vector<Story> of_key(const Id& slot) const;

 private:
  const Clock& clock_;
  mutable std::mutex mutex_;
  std::deque<Story> stories_;
  boost::unordered_flat_map<Id, Story*> by_id_;
};

}  // namespace layover::landing
