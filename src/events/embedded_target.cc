#include "events/embedded_target.h"

namespace layover::events {

Async<std::vector<Result<>>> EmbeddedTarget::send(std::vector<Notice> batch) {
  const bool fifo = name_.ends_with(".fifo");
  std::vector<queue::Outgoing> messages;
  messages.reserve(batch.size());
  for (Notice& notice : batch) {
    messages.push_back({{.body = std::move(notice.body),
                         .group = fifo ? std::move(notice.group) : "",
                         .deduplication_id = fifo ? std::move(notice.id) : "",
                         .sender = "layover",
                         .token = std::move(notice.token)}});
  }
  std::vector<Result<>> results;
  for (const auto& sent : CO_TRY(co_await queues_.send(name_, std::move(messages)))) {
    results.push_back(sent ? ok() : Failure(sent.error()));
  }
  co_return results;
}

}  // namespace layover::events
