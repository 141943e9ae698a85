#include "memory/arena_body.h"

#include <algorithm>
#include <bit>

namespace layover::memory {
namespace {

constexpr uint64_t kFirstBlock = 16 * kKiB;

class PieceReader final : public BodyReader {
 public:
  PieceReader(BodyPtr owner, std::vector<std::string_view> pieces)
      : owner_(std::move(owner)), pieces_(std::move(pieces)) {}

  Async<std::string_view> next() override {
    co_return given_ < pieces_.size() ? pieces_[given_++] : std::string_view();
  }

 private:
  BodyPtr owner_;
  std::vector<std::string_view> pieces_;
  size_t given_ = 0;
};

}  // namespace

ArenaBody::~ArenaBody() {
  for (const Block block : blocks_) arena_.release(block);
}

std::shared_ptr<ArenaBody> ArenaBody::reclaim(Arena& arena, std::span<const Block> blocks,
                                              uint64_t size) {
  auto body = std::make_shared<ArenaBody>(arena);
  for (const Block block : blocks) {
    if (!arena.reclaim(block)) return nullptr;
    body->blocks_.push_back(block);
    body->size_ = std::min(size, body->size_ + block.size);
  }
  return body->size_ == size ? body : nullptr;
}

std::span<char> ArenaBody::grow(std::optional<uint64_t> expected_size) {
  uint64_t wanted = std::clamp(size_, kFirstBlock, kLargestBlock);
  if (expected_size) wanted = std::min(wanted, *expected_size - size_ + kSmallestBlock - 1);
  const auto block = arena_.lease(std::bit_floor(std::max(wanted, kSmallestBlock)));
  return block ? arena_.bytes(blocks_.emplace_back(*block)) : std::span<char>();
}

std::unique_ptr<BodyReader> ArenaBody::read(ByteRange range) const {
  return std::make_unique<PieceReader>(shared_from_this(), pieces(range));
}

std::vector<std::string_view> ArenaBody::pieces(ByteRange range) const {
  std::vector<std::string_view> found;
  for (const Block block : blocks_) {
    const uint64_t skipped = std::min(range.offset, block.size);
    const std::string_view piece =
        std::string_view(arena_.bytes(block)).substr(skipped, range.length);
    if (!piece.empty()) found.push_back(piece);
    range = {range.offset - skipped, range.length - piece.size()};
  }
  return found;
}

}  // namespace layover::memory
