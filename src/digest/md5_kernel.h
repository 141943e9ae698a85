#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace layover::digest {

inline constexpr size_t kMd5BlockBytes = 64;
inline constexpr size_t kMaxMd5Lanes = 32;

using Md5State = std::array<uint32_t, 4>;

// One stream's place in a side-by-side run.
struct Md5Lane {
  Md5State* state = nullptr;
  const char* data = nullptr;
};

// How many streams this processor hashes at once, at most kMaxMd5Lanes.
size_t md5_lane_count();

// Advances each of up to md5_lane_count() lanes by `blocks` blocks of its data.
void md5_compress(std::span<const Md5Lane> lanes, size_t blocks);

}  // namespace layover::digest
