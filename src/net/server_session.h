#pragma once

#include <atomic>

#include "net/connection.h"
#include "net/server.h"

namespace layover::net {

// One accepted connection: its requests, one after another, and their deadlines.
class ServerSession {
 public:
  enum class Phase : uint8_t { kBetweenRequests, kBeforeFirstRequest, kInRequest };

  // What the server's sessions share.
  struct Context {
    Server::Options options;
    memory::BufferPool& buffers;
    Handler* handler = nullptr;
    std::atomic<bool> stopping = false;
  };

  ServerSession(Socket socket, std::string peer_address, const Context& context)
      : connection_(std::move(socket)), peer_address_(std::move(peer_address)), context_(context) {}

  // With a `refusal`, that is the answer to the first request.
  Task<> run(std::optional<Error> refusal);

  // Ends the session, unless it is in a later phase. Threads: any.
  void interrupt_up_to(Phase phase);

 private:
  enum class Next : uint8_t { kKeepOpen, kClose, kDrainAndClose };

  Async<Next> serve_request(const std::optional<Error>& refusal);
  Async<> respond(Response response, bool head_only, Next next);
  Task<> drain();

  Connection connection_;
  std::string peer_address_;
  const Context& context_;
  std::atomic<Phase> phase_ = Phase::kBeforeFirstRequest;
};

}  // namespace layover::net
