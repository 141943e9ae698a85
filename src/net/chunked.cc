#include "net/chunked.h"

#include "base/text.h"
#include "base/units.h"

namespace layover::net {
namespace {

constexpr size_t kLongestLine = kKiB;
constexpr size_t kMostTrailerLines = 16;

}  // namespace

Async<size_t> ChunkedSource::read_some(std::span<char> into) {
  if (left_in_chunk_ == 0 && !ended_) CO_TRY(co_await next_chunk());
  if (ended_) co_return 0;
  const size_t got =
      CO_TRY(co_await from_.read_some(into.first(std::min(into.size(), left_in_chunk_))));
  if (got == 0) co_return fail(kIncompleteBody, "the body ends inside a chunk");
  left_in_chunk_ -= got;
  if (inspector_ != nullptr) inspector_->data({into.data(), got});
  co_return got;
}

Async<> ChunkedSource::next_chunk() {
  if (in_chunk_) {
    if (CO_TRY(co_await from_.read_line(kLongestLine)) != "\r\n") {
      co_return fail(kInvalidRequest, "a chunk is longer than its stated size");
    }
    CO_TRY(end_chunk());
  }
  const std::string line = CO_TRY(co_await from_.read_line(kLongestLine));
  const auto [size_text, extension] = cut(line, ';');
  const auto size = parse_number<uint64_t>(trim(size_text), 16);
  if (!size || !line.ends_with("\r\n")) {
    co_return fail(kInvalidRequest, "a chunk's size is malformed");
  }
  left_in_chunk_ = *size;
  extension_ = trim(extension);
  in_chunk_ = true;
  if (*size > 0) co_return ok();
  CO_TRY(end_chunk());
  CO_TRY(co_await read_trailers());
  ended_ = true;
  co_return ok();
}

Result<> ChunkedSource::end_chunk() {
  return inspector_ != nullptr ? inspector_->chunk_ended(extension_) : ok();
}

Async<> ChunkedSource::read_trailers() {
  for (size_t lines = 0; lines < kMostTrailerLines; ++lines) {
    if (ending_ == Ending::kEndOfSource && from_.buffered().empty()) {
      if (!CO_TRY(co_await from_.fill(kLongestLine))) co_return ok();
    }
    const std::string line = CO_TRY(co_await from_.read_line(kLongestLine));
    if (ending_ == Ending::kEmptyLine && line == "\r\n") co_return ok();
    if (ending_ == Ending::kEndOfSource && trim(line).empty()) continue;
    if (!line.contains(':')) co_return fail(kInvalidRequest, "a trailer is malformed");
    const auto [name, value] = cut(line, ':');
    trailers_.add(to_lower(trim(name)), trim(value));
  }
  co_return fail(kInvalidRequest, "the body has over {} lines of trailers", kMostTrailerLines);
}

}  // namespace layover::net
