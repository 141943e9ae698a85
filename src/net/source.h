#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/task.h"

namespace layover::net {

inline constexpr ErrorCode kIncompleteBody{"IncompleteBody", Fault::kInvalid};
inline constexpr ErrorCode kConnectionFailed{"ConnectionFailed", Fault::kUnavailable};

// Bytes on their way in. Threads: one.
class Source {
 public:
  virtual ~Source() = default;

  // Waits for at least one byte and puts what has arrived straight into `into`, which is not empty.
  // Gives 0 only at a proper end.
  virtual Async<size_t> read_some(std::span<char> into) = 0;
};

// Errors: kEntityTooLarge. The caller keeps `source` alive.
Async<std::string> read_all(Source& source, size_t limit_bytes);

// Looks ahead in a source, for what is framed by lines. Other reads go around its buffer.
class Lookahead final : public Source {
 public:
  explicit Lookahead(Source& from) : from_(from) {}

  Async<size_t> read_some(std::span<char> into) override;

  // Up to and including the next '\n'. Errors: kIncompleteBody, kInvalidRequest (too long).
  Async<std::string> read_line(size_t limit_bytes);

  // Adds up to `bytes` to what is buffered. False at the end.
  Async<bool> fill(size_t bytes);

  std::string_view buffered() const { return std::string_view(buffer_).substr(start_); }
  void consume(size_t bytes) { start_ += bytes; }

 private:
  Async<size_t> read_buffered(std::span<char> into);

  Source& from_;
  std::string buffer_;
  size_t start_ = 0;
};

}  // namespace layover::net
