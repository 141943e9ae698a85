#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "memory/body.h"
#include "net/fields.h"
#include "net/source.h"

// What a server hands to the code that answers requests, and gets back.
namespace layover::net {

// The client's side of a request: its body, and whether it still listens.
class Client : public Source {
 public:
  virtual bool has_left() = 0;
};

struct Request {
  std::string method;
  std::string raw_path;  // As sent.
  std::string raw_query;
  std::string path;  // Decoded, and never normalised.
  Fields query;
  Fields headers;
  std::optional<uint64_t> content_length;
  bool chunked = false;
  bool tls = false;
  std::string_view peer_address;

  // A client that waits for "100 Continue" gets it at the first read.
  Client* client = nullptr;
};

struct Response {
  int status = 200;
  Fields headers;
  uint64_t length = 0;  // In an answer to HEAD, what GET would send.
  std::unique_ptr<memory::BodyReader> body;

  // Runs once the client's system has acknowledged the last byte, and not otherwise.
  std::move_only_function<Task<>()> on_delivered;

  std::string_view operation = "Other";  // A literal, for the metrics.

  static Response text(int status, std::string_view content_type, std::string content);
};

// Threads: any.
class Handler {
 public:
  virtual ~Handler() = default;

  // The server keeps `request` alive, and closes the connection if its body was left unread.
  virtual Task<Response> handle(const Request& request) = 0;

  // The answer to a request that never reached `handle`.
  virtual Response refuse(const Error& error) = 0;
};

// A request and its answer, once they are over.
struct Exchange {
  std::string_view operation;
  int status = 0;
  SteadyClock::duration took{};
  uint64_t received_bytes = 0;  // On the wire, with the handshake before a first request.
  uint64_t sent_bytes = 0;
  bool stalled = false;  // The request's body stopped arriving.
};

// Threads: any.
class Observer {
 public:
  virtual ~Observer() = default;
  virtual void request_ended(const Exchange& exchange) = 0;
};

int http_status(Fault fault);

}  // namespace layover::net
