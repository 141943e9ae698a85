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

  // The event stays in the outbox, and its group goes on without it.
  virtual void set_aside(Ticket ticket, const Error& cause) = 0;
};

// Delivers events to one target, at least once: in order within a group, and side by side across
// groups.
//
// A group has one event under way at a time, because a batch can fail in part, and an event that
// was sent again would land behind its successors. A group whose event fails backs off by itself.
// An event is set aside when the target has gone on refusing it, or failing on it while taking
// others, for `patience`; an outage sets nothing aside. Only tickets are held here, so it costs
// little memory.
//
// Threads: any. Await `stop` before destroying it.
class Publisher {
 public:
  struct Status {
    size_t pending = 0;
    uint64_t delivered = 0;
    uint64_t calls = 0;
    std::optional<Time> oldest;
    std::string failure;  // The last, while some group is backing off.
  };

  // All that a group had enqueued at some moment.
  struct Backlog {
    Latch delivered;
    Duration stalled{};  // For how long its first event has been first.
  };

  Publisher(Target& target, Outbox& outbox, const Clock& clock, Duration patience = 5min)
      : target_(target), outbox_(outbox), clock_(clock), patience_(patience) {}

  // Sending starts at the next `dispatch`. `happened` is for the status.
  void enqueue(Ticket ticket, const std::string& group, Time happened);

  Backlog backlog(const std::string& group);

  // Sends what is ready. While calls are under way, a part of a batch waits for one of them to end.
  void dispatch(const Executor& executor);

  // Sends all that is due, retries too. Call it several times a second.
  void maintain(const Executor& executor);

  // Waits for the calls under way, and those that can follow them without a pause.
  Task<> stop() { return senders_.join(); }

  Status status() const;
  size_t pending() const;

 private:
  struct Pending {
    Ticket ticket;
    Time happened;
    std::optional<Latch> delivered;
  };

  struct Group {
    std::list<Pending> events;
    Time first_since;
    uint32_t failures = 0;
    uint32_t strikes = 0;  // Failures that were the event's own.
    Duration blamed{};     // The time between failures that ended in one of those.
    Time failed_at;
    uint64_t delivered_at_failure = 0;
  };
  using Groups = std::unordered_map<std::string, Group>;
  using NamedGroup = Groups::value_type;

  // A group's first event, on its way.
  struct Attempt {
    NamedGroup* group;
    Ticket ticket;
    Result<> outcome;
  };

  void start_senders(const Executor& executor, bool hurry);
  bool wants_sender(bool hurry) const;
  Task<> send_one_batch();
  std::vector<Attempt> take_batch();
  Task<> send(std::vector<Attempt>& batch);
  bool should_retry(Group& group, const Error& error);
  void advance(NamedGroup& group);

  Target& target_;
  Outbox& outbox_;
  const Clock& clock_;
  const Duration patience_;
  TaskGroup senders_;

  mutable std::mutex mutex_;
  Groups groups_;  // Each is ready, a suspect, backing off or in an attempt.
  std::deque<NamedGroup*> ready_;
  std::deque<NamedGroup*> suspects_;  // Ready, but sent alone: one bad event can fail a whole call.
  std::multimap<Time, NamedGroup*> backing_off_;
  size_t sending_ = 0;   // Senders in a call.
  size_t starting_ = 0;  // Senders that have yet to take a batch.
  size_t fruitless_calls_ = 0;
  Time logged_at_;
  Status status_;
};

}  // namespace layover::events
