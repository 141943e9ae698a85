#pragma once

#include <optional>
#include <string>

#include "base/id.h"
#include "memory/body.h"

namespace layover::bench {

struct Segment {
  size_t camera = 0;
  uint64_t number = 0;
};

// The keys and the bytes of one run's segments. Each is another stretch of the same random bytes,
// so that making and checking one costs next to nothing.
//
// Threads: any.
class Footage {
 public:
  explicit Footage(uint64_t segment_bytes);

  std::string key_of(Segment segment) const;

  // Nothing for a key that is not of this run.
  std::optional<Segment> segment_of(std::string_view key) const;

  const memory::BodyPtr& reel() const { return reel_; }
  memory::ByteRange range_of(Segment segment) const;
  std::string_view bytes_of(Segment segment) const;

 private:
  const std::string prefix_ = "bench-" + Id::random().hex().substr(0, 8) + "-";
  uint64_t segment_bytes_;
  std::string bytes_;
  memory::BodyPtr reel_;
};

}  // namespace layover::bench
