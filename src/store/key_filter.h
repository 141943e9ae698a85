#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>
#include <vector>

namespace layover::store {

// Tells without a trip to the disk that a key is not stored, which is the usual answer.
// A counting Bloom filter of 8 MiB: with two million keys it still knows that of six in seven.
//
// Threads: any.
class KeyFilter {
 public:
  void add(std::string_view bucket, std::string_view key) { count(bucket, key, 1); }

  // Only for a key that was added.
  void remove(std::string_view bucket, std::string_view key) { count(bucket, key, -1); }

  bool may_hold(std::string_view bucket, std::string_view key) const {
    const auto [first, second] = places(bucket, key);
    return counters_[first] > 0 && counters_[second] > 0;
  }

 private:
  static constexpr size_t kCounters = size_t{1} << 23;

  static std::array<size_t, 2> places(std::string_view bucket, std::string_view key) {
    const std::hash<std::string_view> hash;
    const uint64_t both = (hash(bucket) * 31) ^ hash(key);
    return {both % kCounters, (both >> 32) % kCounters};
  }

  // A counter that overflows stays at its top.
  void count(std::string_view bucket, std::string_view key, int change) {
    for (const size_t place : places(bucket, key)) {
      uint8_t seen = counters_[place];
      while (seen != UINT8_MAX &&
             !counters_[place].compare_exchange_weak(seen, static_cast<uint8_t>(seen + change))) {
      }
    }
  }

  std::vector<std::atomic<uint8_t>> counters_ = std::vector<std::atomic<uint8_t>>(kCounters);
};

}  // namespace layover::store
