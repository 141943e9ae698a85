#pragma once

#include <span>
#include <vector>

#include "memory/arena.h"
#include "memory/body.h"

namespace layover::memory {

// A body in blocks of the arena, which it gives back when destroyed.
// Its one writer fills it with `grow` and `wrote` before anyone else reads it.
class ArenaBody final : public Body {
 public:
  explicit ArenaBody(Arena& arena) : arena_(arena) {}
  ArenaBody(const ArenaBody&) = delete;
  ArenaBody& operator=(const ArenaBody&) = delete;
  ~ArenaBody() override;

  // Takes over what an earlier process wrote. Null if the blocks cannot be had.
  static std::shared_ptr<ArenaBody> reclaim(Arena& arena, std::span<const Block> blocks,
                                            uint64_t size);

  // Leases the next block, once the one before is full. Blocks grow with what has arrived, so that
  // a stalled upload holds little. Empty if the arena has no room.
  std::span<char> grow(std::optional<uint64_t> expected_size);
  void wrote(size_t bytes) { size_ += bytes; }

  uint64_t size() const override { return size_; }
  std::unique_ptr<BodyReader> read(ByteRange range) const override;

  const std::vector<Block>& blocks() const { return blocks_; }
  std::vector<std::string_view> pieces(ByteRange range) const;

 private:
  Arena& arena_;
  std::vector<Block> blocks_;
  uint64_t size_ = 0;
};

}  // namespace layover::memory
