#include "bench/footage.h"

#include <algorithm>
#include <random>

#include "base/text.h"

namespace layover::bench {
namespace {

constexpr uint64_t kStarts = 1'048'573;  // A prime.

}  // namespace

Footage::Footage(uint64_t segment_bytes)
    : segment_bytes_(segment_bytes), bytes_(segment_bytes + kStarts, '\0') {
  std::mt19937 generator(hash_value(Id::random()));
  std::ranges::generate(bytes_, [&] { return static_cast<char>(generator()); });
  reel_ = memory::string_body(bytes_);
}

std::string Footage::key_of(Segment segment) const {
  return fmt::format("{}{}/{:08}", prefix_, segment.camera, segment.number);
}

std::optional<Segment> Footage::segment_of(std::string_view key) const {
  if (!key.starts_with(prefix_)) return std::nullopt;
  const auto [camera_text, number_text] = cut(key.substr(prefix_.size()), '/');
  const auto camera = parse_number<size_t>(camera_text);
  const auto number = parse_number<uint64_t>(number_text);
  return camera && number ? std::optional(Segment{*camera, *number}) : std::nullopt;
}

memory::ByteRange Footage::range_of(Segment segment) const {
  return {((segment.camera * 104'729) + segment.number) % kStarts, segment_bytes_};
}

std::string_view Footage::bytes_of(Segment segment) const {
  return std::string_view(bytes_).substr(range_of(segment).offset, segment_bytes_);
}

}  // namespace layover::bench
