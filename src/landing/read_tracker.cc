#include "landing/read_tracker.h"

namespace layover::landing {
namespace {

constexpr size_t kMostRanges = 100'000;

void add_range(std::map<uint64_t, uint64_t>& ranges, uint64_t start, uint64_t end) {
  auto next = ranges.upper_bound(start);
  if (next != ranges.begin() && std::prev(next)->second >= start) --next;
  for (; next != ranges.end() && next->first <= end; next = ranges.erase(next)) {
    start = std::min(start, next->first);
    end = std::max(end, next->second);
  }
  ranges.emplace(start, end);
}

}  // namespace

bool ReadTracker::served(const Id& id, memory::ByteRange range, uint64_t size) {
  const std::scoped_lock lock(mutex_);
  const auto [entry, is_new] = by_id_.try_emplace(id);
  if (is_new) entry->second = by_last_read_.emplace(by_last_read_.end(), id);
  const auto progress = entry->second;
  by_last_read_.splice(by_last_read_.end(), by_last_read_, progress);

  ranges_ -= progress->ranges.size();
  add_range(progress->ranges, range.offset, range.end());
  ranges_ += progress->ranges.size();

  const bool complete =
      progress->ranges.begin()->first == 0 && progress->ranges.begin()->second == size;
  if (complete) forget(progress);
  while (ranges_ > kMostRanges) forget(by_last_read_.begin());
  return complete;
}

void ReadTracker::forget(std::list<Progress>::iterator progress) {
  ranges_ -= progress->ranges.size();
  by_id_.erase(progress->id);
  by_last_read_.erase(progress);
}

}  // namespace layover::landing
