#pragma once

#include <deque>
#include <list>
#include <map>
#include <mutex>
#include <unordered_map>

#include "base/latch.h"
#include "base/task_group.h"
#include "events/target.h"

namespace layover::events {

// Names an event in its outbox.
using Ticket = uint64_t;

// Where events are kept durably until they are delivered. Threads: any.
class Outbox {
 public:
  virtual ~Outbox() = default;
  virtual Async<Notice> load(Ticket ticket) = 0;
  virtual void delivered(Ticket ticket) = 0;
};

// Delivers events to one target, at least once: in order within a group, and side by side across
// groups.
//
// A group has one event under way at a time, because a batch can fail in part, and an event that
// was sent again would land behind its successors. A group whose event fails backs off by itself.
// Only tickets are held here, so a long outage costs little memory.
//
// Threads: any. Await `stop` before destroying it.
class Publisher {
 public:
  struct Status {
    size_t pending = 0;
    uint64_t delivered = 0;
    uint64_t calls = 0;
  };

  Publisher(Target& target, Outbox& outbox, const Clock& clock)
      : target_(target), outbox_(outbox), clock_(clock) {}

  // Sending starts at the next `dispatch`.
  void enqueue(Ticket ticket, const std::string& group);

  // Set once all that the group has enqueued so far is delivered.
  Latch caught_up(const std::string& group);

  // Sends what is due. Call it after enqueueing, and several times a second.
  void dispatch(const Executor& executor);

  // Waits for the calls under way, and those that can follow them without a pause.
  Task<> stop() { return senders_.join(); }

  Status status() const;

 private:
  struct Pending {
    Ticket ticket;
    std::optional<Latch> delivered;
  };

  struct Group {
    std::list<Pending> events;
    uint32_t failures = 0;
  };
  using Groups = std::unordered_map<std::string, Group>;

  // A group's first event, on its way.
  struct Attempt {
    Groups::value_type* group;
    Ticket ticket;
    Result<> outcome;
  };

  Task<> send_while_ready();
  std::vector<Attempt> take_batch();
  Task<> send(std::vector<Attempt>& batch);
  void settle(const Attempt& attempt);

  Target& target_;
  Outbox& outbox_;
  const Clock& clock_;
  TaskGroup senders_;

  mutable std::mutex mutex_;
  Groups groups_;  // Each is ready, backing off or in an attempt.
  std::deque<Groups::value_type*> ready_;
  std::multimap<Time, Groups::value_type*> backing_off_;
  size_t sending_ = 0;   // Senders in a call.
  size_t starting_ = 0;  // Senders that have yet to take a batch.
  Status status_;
};

}  // namespace layover::events
