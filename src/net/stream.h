#pragma once

#include <memory>

#include "memory/buffer_pool.h"
#include "net/socket.h"
#include "net/source.h"
#include "net/tls.h"

namespace layover::net {

class TlsTransport;

// A connection's bytes, plain or through TLS. Threads: its socket's.
class Stream final : public Source {
 public:
  explicit Stream(Socket socket);
  ~Stream() override;

  Async<> start_tls(TlsSession session, memory::BufferPool& buffers);

  Async<size_t> read_some(std::span<char> into) override;

  // Takes `first` and then `second`, and may hold some of it back until `flush`.
  // The caller keeps both alive.
  Async<> write(std::string_view first, std::string_view second = {});
  Async<> flush();

  // Flushes, and tells the peer that nothing follows.
  Async<> finish();

  Socket& socket() { return socket_; }

 private:
  Async<> wait(Socket::Ready ready);
  bool had_long_turn(size_t bytes);

  Socket socket_;
  std::unique_ptr<TlsTransport> tls_;
  size_t bytes_this_turn_ = 0;
};

}  // namespace layover::net
