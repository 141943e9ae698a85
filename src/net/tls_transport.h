#pragma once

#include <openssl/bio.h>

#include <span>

#include "memory/buffer_pool.h"
#include "net/socket.h"
#include "net/tls.h"

namespace layover::net {

// OpenSSL on a socket, with many records to each system call. No call waits.
//
// It holds a buffer from the pool only while there are bytes in it, so that a quiet or slow
// connection holds none.
class TlsTransport {
 public:
  // What was moved, and what to wait for before calling again. Neither is the end of the input.
  struct Step {
    size_t bytes = 0;
    std::optional<Socket::Ready> wait;
  };

  TlsTransport(Socket& socket, TlsSession session, memory::BufferPool& buffers);
  TlsTransport(const TlsTransport&) = delete;
  TlsTransport& operator=(const TlsTransport&) = delete;
  ~TlsTransport() = default;

  Result<Step> handshake();
  Result<Step> read(std::span<char> into);
  Result<Step> write(std::string_view bytes);

  // Sends what `write` and `close` held back.
  Result<Step> flush();
  void close();

 private:
  struct Queue {
    memory::BufferPool::Buffer buffer;
    size_t begin = 0;
    size_t end = 0;

    std::string_view bytes() const {
      return std::string_view(buffer.bytes().subspan(begin, end - begin));
    }
    void consume(size_t count);
  };

  static const BIO_METHOD* bio_method();
  int bio_read(BIO* bio, std::span<char> into);
  int bio_write(BIO* bio, std::string_view record);
  Result<Step> explain_failure(size_t bytes_moved);

  Socket& socket_;
  memory::BufferPool& buffers_;
  TlsSession session_;
  Queue in_;
  Queue out_;
  bool input_ended_ = false;
  Result<> socket_state_;
};

}  // namespace layover::net
