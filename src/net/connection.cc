#include "net/connection.h"

namespace layover::net {

Async<> Connection::write(std::string head, memory::BodyReader* body) {
  // The head travels with the first piece.
  for (std::string_view unsent = head;; unsent = {}) {
    std::string_view piece;
    if (body != nullptr) piece = CO_TRY(co_await body->next());
    CO_TRY(co_await stream.write(unsent, piece));
    if (piece.empty()) co_return ok();
  }
}

MessageBody::MessageBody(Lookahead& input, std::optional<uint64_t> length, bool chunked)
    : input_(input), left_(chunked ? std::nullopt : length) {
  if (chunked) chunks_.emplace(input, ChunkedSource::Ending::kEmptyLine);
}

Async<size_t> MessageBody::read_some(std::span<char> into) {
  if (finished()) co_return 0;
  if (left_) into = into.first(std::min(into.size(), *left_));
  Source& from = chunks_ ? static_cast<Source&>(*chunks_) : input_;
  const size_t got = CO_TRY(co_await from.read_some(into));
  if (got == 0 && left_) co_return fail(kIncompleteBody, "the body ends {} bytes early", *left_);
  if (left_) *left_ -= got;
  if (got == 0) left_ = 0;
  co_return got;
}

}  // namespace layover::net
