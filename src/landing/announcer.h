#pragma once

#include "events/publisher.h"
#include "landing/bucket.h"
#include "landing/links.h"
#include "landing/upload_log.h"

namespace layover::landing {

// Turns one bucket's journalled uploads into events, and gets them to its queue.
//
// Threads: any. Await `stop` before destroying it.
class Announcer final : private events::Outbox {
 public:
  struct Context {
    UploadLog& log;
    const Links& links;
    std::string region;
    const Clock& clock;
  };

  Announcer(const Bucket& bucket, Context context);

  // Whether uploads make events at all.
  bool active() const { return publisher_.has_value(); }

  // Errors: kSlowDown (too many events are waiting).
  Result<> check_room() const;

  // `entry` is durable. Its event goes out at the next `dispatch`.
  void enqueue(UploadLog::Entry entry, const std::string& group);
  void dispatch(const Executor& executor);

  // Sends the group's events, and waits until the queue has them or has been away for two seconds.
  Task<> announce(std::string group);

  Task<> stop();

  events::Publisher::Status status() const;

 private:
  Async<events::Notice> load(events::Ticket ticket) override;
  void delivered(events::Ticket ticket) override { context_.log.announced(ticket); }

  const Bucket& bucket_;
  Context context_;
  std::optional<events::Publisher> publisher_;
};

}  // namespace layover::landing
