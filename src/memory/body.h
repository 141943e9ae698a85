#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/task.h"

namespace layover::memory {

struct ByteRange {
  uint64_t offset = 0;
  uint64_t length = 0;

  uint64_t end() const { return offset + length; }
  bool operator==(const ByteRange&) const = default;
};

// Bytes on their way out, shown in place. Threads: one at a time.
class BodyReader {
 public:
  virtual ~BodyReader() = default;

  // The next piece, valid until the call after. Empty at the end.
  virtual Async<std::string_view> next() = 0;
};

// The bytes of an object. They never change.
//
// Threads: any. Always owned by a shared_ptr; a reader keeps its body alive.
class Body : public std::enable_shared_from_this<Body> {
 public:
  virtual ~Body() = default;

  virtual uint64_t size() const = 0;

  // `range` lies within the body.
  virtual std::unique_ptr<BodyReader> read(ByteRange range) const = 0;

  std::unique_ptr<BodyReader> read_all() const { return read({0, size()}); }
};

using BodyPtr = std::shared_ptr<const Body>;

BodyPtr string_body(std::string bytes);

// For what is known to be small. The caller keeps `reader` alive.
Async<std::string> read_to_string(BodyReader& reader);

}  // namespace layover::memory
