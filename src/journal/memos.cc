#include "journal/memos.h"

namespace layover::journal {
namespace {

constexpr Duration kGenerationSpan = 1min;

// Just under what a table of 2^19 slots holds, and few enough that growing one is no long pause.
constexpr size_t kGenerationSize = 425'000;

}  // namespace

void Memos::put(const Id& key, const Memo& memo) {
  if (generations_.empty() || generations_.front().memos.size() >= kGenerationSize ||
      memo.expires - generations_.front().first_expiry >= kGenerationSpan) {
    generations_.emplace_front(memo.expires, memo.expires);
  }
  Generation& newest = generations_.front();
  newest.last_expiry = std::max(newest.last_expiry, memo.expires);
  newest.memos.insert_or_assign(key, memo);
}

std::optional<Memo> Memos::find(const Id& key, Time now) const {
  for (const Generation& generation : generations_) {
    const auto found = generation.memos.find(key);
    if (found == generation.memos.end()) continue;
    return found->second.expires > now ? std::optional(found->second) : std::nullopt;
  }
  return std::nullopt;
}

void Memos::forget_expired(Time now) {
  while (!generations_.empty() && generations_.back().last_expiry <= now) generations_.pop_back();
}

}  // namespace layover::journal
