#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <set>

#include "base/units.h"

namespace layover::memory {

inline constexpr uint64_t kSmallestBlock = 4 * kKiB;
inline constexpr uint64_t kLargestBlock = 256 * kKiB;

// A stretch of the arena. Its size is a power of two, and its offset a multiple of that.
struct Block {
  uint64_t offset = 0;
  uint64_t size = 0;

  bool operator==(const Block&) const = default;
};

// Keeps track of the free blocks. It hands out low offsets first, so that the top stays untouched.
//
// Threads: one at a time.
class BuddyAllocator {
 public:
  explicit BuddyAllocator(uint64_t capacity_bytes);

  // A block of `size`, or the largest smaller one that is left.
  std::optional<Block> allocate(uint64_t size);

  // Takes that very block. False if it is malformed or any of it is taken.
  bool claim(Block block);

  void free(Block block);

 private:
  std::set<uint64_t>& free_offsets(uint64_t size);
  void carve(Block from, Block wanted);

  std::array<std::set<uint64_t>, 7> free_;  // One for each size.
};

}  // namespace layover::memory
