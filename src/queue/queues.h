#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "journal/journal.h"
#include "queue/deletions.h"
#include "queue/message.h"
#include "queue/schedule.h"

namespace layover::queue {

inline constexpr ErrorCode kQueueDoesNotExist{"QueueDoesNotExist", Fault::kInvalid};
inline constexpr ErrorCode kQueueNameExists{"QueueNameExists", Fault::kInvalid};
inline constexpr ErrorCode kReceiptHandleIsInvalid{"ReceiptHandleIsInvalid", Fault::kInvalid};
inline constexpr ErrorCode kMessageNotInflight{"MessageNotInflight", Fault::kInvalid};

inline constexpr Duration kDeduplicationWindow = 5min;

struct Outgoing {
  Message message;
  std::optional<Duration> delay;
};

struct Sent {
  Id id;
  uint64_t sequence = 0;
};

struct ReceiveOptions {
  size_t limit = 1;
  std::optional<Duration> visibility;  // The queue's, if absent.
  std::optional<Duration> wait;
  std::function<bool()> abandoned;  // Whether the receiver has left while waiting.
};

struct Delivery {
  Message message;
  Slot slot;
  std::string receipt;
};

struct VisibilityChange {
  std::string receipt;
  Duration visibility;
};

struct Description {
  Definition definition;
  Settings settings;
  Schedule::Counts counts;
};

// The embedded queues, FIFO and standard, with SQS's rules. They know no HTTP and no objects.
//
// Every call that changes something is durable when it returns. A batch gives a result for each
// entry, in order. Any call on a queue can fail with kQueueDoesNotExist.
//
// Threads: any. Await `stop` before destroying it.
class Queues {
 public:
  // `on_deleted` is not told of messages that expire, are purged or went to a dead-letter queue.
  static Result<std::unique_ptr<Queues>> open(const journal::Options& options, const Clock& clock,
                                              BlockingPool& disk, OnDeleted on_deleted);

  Queues(std::unique_ptr<journal::Journal> journal, const Clock& clock, OnDeleted on_deleted);
  ~Queues();

  // Succeeds too if the queue exists with those attributes. Errors: kQueueNameExists.
  Async<> create(std::string name, Attributes attributes, Attributes tags = {});

  // Creates it with defaults if it is missing, and refuses from now on to destroy it.
  Async<> pin(std::string name);

  Async<> set_attributes(std::string name, Attributes changes);
  Async<> set_tags(std::string name, Attributes added, std::vector<std::string> removed);
  Async<> purge(std::string name);
  Async<> destroy(std::string name);

  Result<Description> describe(std::string_view name);
  Result<Settings> settings(std::string_view name);
  std::vector<std::string> names() const;

  Async<std::vector<Result<Sent>>> send(std::string name, std::vector<Outgoing> batch);
  Async<std::vector<Delivery>> receive(std::string name, ReceiveOptions options);
  Async<std::vector<Result<>>> erase(std::string name, std::vector<std::string> receipts);
  Async<std::vector<Result<>>> change_visibility(std::string name,
                                                 std::vector<VisibilityChange> changes);

  // For messages that were deleted from an outside queue: `on_deleted` is told of them in the same
  // way.
  Async<> report_deleted(std::vector<std::string> tokens);

  // Wakes receivers whose messages became visible, drops what is past its retention, and retries
  // OnDeleted. Call it several times a second.
  void maintain(const Executor& executor);

  // Ends the long polls, now and to come.
  void stop_waiting();

  // Waits for the calls of OnDeleted that are under way.
  Task<> stop() { return deletions_.stop(); }

  journal::Journal& journal() { return *journal_; }

 private:
  struct Queue;
  using QueuePtr = std::shared_ptr<Queue>;

  // These need `mutex_`.
  Result<QueuePtr> find(std::string_view name) const;
  Result<> define(Queue& queue, Definition definition);
  Result<Sent> append(Queue& queue, Outgoing& outgoing);
  std::vector<Slot> take(Queue& queue, const ReceiveOptions& options);
  void wake_receiver(Queue& queue);
  void drop_messages(Queue& queue);

  Result<> recover();
  Async<> change_durably(std::string name, std::function<Result<>(Queue&)> change);

  std::unique_ptr<journal::Journal> journal_;
  const Clock& clock_;
  Deletions deletions_;

  mutable std::mutex mutex_;
  std::map<std::string, QueuePtr, std::less<>> queues_;
  uint32_t next_number_ = 1;
  bool waits_ended_ = false;
};

}  // namespace layover::queue
