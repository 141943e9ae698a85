#include "net/stream.h"

#include <sys/socket.h>

#include "net/tls_transport.h"

namespace layover::net {

Stream::Stream(Socket socket) : socket_(std::move(socket)) {}

Stream::~Stream() = default;

Async<> Stream::start_tls(TlsSession session, memory::BufferPool& buffers) {
  tls_ = std::make_unique<TlsTransport>(socket_, std::move(session), buffers);
  while (const auto ready = CO_TRY(tls_->handshake()).wait) CO_TRY(co_await wait(*ready));
  co_return ok();
}

Async<size_t> Stream::read_some(std::span<char> into) {
  while (true) {
    TlsTransport::Step step;
    if (tls_) {
      step = CO_TRY(tls_->read(into));
    } else {
      const Socket::Progress got = CO_TRY(socket_.receive(into));
      step = {got.bytes, got.blocked ? std::optional(Socket::Ready::kRead) : std::nullopt};
    }
    if (had_long_turn(step.bytes)) co_await yield();
    if (step.bytes > 0 || !step.wait) co_return step.bytes;
    CO_TRY(co_await wait(*step.wait));
  }
}

Async<> Stream::write(std::string_view first, std::string_view second) {
  while (!first.empty() || !second.empty()) {
    TlsTransport::Step step;
    if (tls_) {
      step = CO_TRY(tls_->write(first.empty() ? second : first));
    } else {
      step.bytes = CO_TRY(socket_.send(first, second)).bytes;
      if (step.bytes < first.size() + second.size()) step.wait = Socket::Ready::kWrite;
    }
    const size_t from_first = std::min(step.bytes, first.size());
    first.remove_prefix(from_first);
    second.remove_prefix(step.bytes - from_first);
    if (step.wait) {
      CO_TRY(co_await wait(*step.wait));
    } else if (had_long_turn(step.bytes)) {
      co_await yield();
    }
  }
  co_return ok();
}

Async<> Stream::flush() {
  if (!tls_) co_return ok();
  while (const auto ready = CO_TRY(tls_->flush()).wait) CO_TRY(co_await wait(*ready));
  co_return ok();
}

Async<> Stream::finish() {
  if (tls_) tls_->close();
  CO_TRY(co_await flush());
  socket_.shut_down(SHUT_WR);
  co_return ok();
}

Async<> Stream::wait(Socket::Ready ready) {
  bytes_this_turn_ = 0;
  return socket_.wait(ready);
}

// A peer that is never slower than this thread must not keep it from its other connections.
bool Stream::had_long_turn(size_t bytes) {
  bytes_this_turn_ += bytes;
  if (bytes_this_turn_ < 2 * kMiB) return false;
  bytes_this_turn_ = 0;
  return true;
}

}  // namespace layover::net
