#include "memory/buddy.h"

#include <bit>

namespace layover::memory {

BuddyAllocator::BuddyAllocator(uint64_t capacity_bytes) {
  std::set<uint64_t>& largest = free_offsets(kLargestBlock);
  for (uint64_t offset = 0; offset + kLargestBlock <= capacity_bytes; offset += kLargestBlock) {
    largest.insert(largest.end(), offset);
  }
}

std::optional<Block> BuddyAllocator::allocate(uint64_t size) {
  for (uint64_t from = size; from <= kLargestBlock; from *= 2) {
    if (free_offsets(from).empty()) continue;
    const Block block{*free_offsets(from).begin(), size};
    carve({block.offset, from}, block);
    return block;
  }
  return size > kSmallestBlock ? allocate(size / 2) : std::nullopt;
}

bool BuddyAllocator::claim(Block block) {
  if (!std::has_single_bit(block.size) || block.size < kSmallestBlock ||
      block.offset % block.size != 0) {
    return false;
  }
  for (uint64_t size = block.size; size <= kLargestBlock; size *= 2) {
    const Block around{block.offset / size * size, size};
    if (!free_offsets(size).contains(around.offset)) continue;
    carve(around, block);
    return true;
  }
  return false;
}

void BuddyAllocator::free(Block block) {
  while (block.size < kLargestBlock &&
         free_offsets(block.size).erase(block.offset ^ block.size) > 0) {
    block = {block.offset & ~block.size, block.size * 2};
  }
  free_offsets(block.size).insert(block.offset);
}

std::set<uint64_t>& BuddyAllocator::free_offsets(uint64_t size) {
  return free_.at(std::countr_zero(size / kSmallestBlock));
}

void BuddyAllocator::carve(Block from, Block wanted) {
  free_offsets(from.size).erase(from.offset);
  for (uint64_t size = from.size / 2; size >= wanted.size; size /= 2) {
    free_offsets(size).insert((wanted.offset / size * size) ^ size);
  }
}

}  // namespace layover::memory
