#pragma once

#include <array>
#include <cstdint>
#include <mutex>
#include <string_view>

namespace layover::landing {

// How an upload left this node's RAM.
enum class Fate : uint8_t { kReleased, kSpilled, kExpired, kOverwritten, kLost };

inline constexpr auto kFateNames =
    std::to_array<std::string_view>({"released", "spilled", "expired", "overwritten", "lost"});

// A bucket's counts since this process started. What it recovered counts as accepted.
struct Counts {
  uint64_t accepted = 0;
  uint64_t retries = 0;
  std::array<uint64_t, kFateNames.size()> fates{};
  uint64_t expired_in_store = 0;

  uint64_t of(Fate fate) const { return fates.at(std::to_underlying(fate)); }
};

// Threads: any.
class Ledger {
 public:
  void accept() {
    change([](Counts& counts) { ++counts.accepted; });
  }
  void retry() {
    change([](Counts& counts) { ++counts.retries; });
  }
  void settle(Fate fate) {
    change([fate](Counts& counts) { ++counts.fates.at(std::to_underlying(fate)); });
  }
  void expire_in_store(uint64_t objects) {
    change([objects](Counts& counts) { counts.expired_in_store += objects; });
  }

  Counts counts() const {
    const std::scoped_lock lock(mutex_);
    return counts_;
  }

 private:
  void change(auto apply) {
    const std::scoped_lock lock(mutex_);
    apply(counts_);
  }

  mutable std::mutex mutex_;
  Counts counts_;
};

}  // namespace layover::landing
