// Queues: the life of a message.

#include "base/codec.h"
#include "base/encoding.h"
#include "digest/sha.h"
#include "queue/queue_state.h"

namespace layover::queue {
namespace {

struct Receipt {
  Id queue;
  uint64_t sequence = 0;
  uint16_t receives = 0;

  static void fields(auto& self, auto& visit) { visit(self.queue, self.sequence, self.receives); }
};

Result<Receipt> parse_receipt(std::string_view text, const Definition& queue) {
  const auto receipt = decode<Receipt>(from_hex(text).value_or(""));
  if (receipt && receipt->queue == queue.uid) return receipt;
  return fail(kReceiptHandleIsInvalid, "that is not a receipt handle of this queue");
}

bool holds(const Receipt& receipt, const Slot& slot, Time now) {
  return receipt.receives == slot.receives && slot.visible_at > now;
}

Failure expired_receipt() {
  return fail(kInvalidParameterValue,
              "The receipt handle has expired: the message's visibility timeout ran out.");
}

}  // namespace

Async<std::vector<Result<Sent>>> Queues::send(std::string name, std::vector<Outgoing> batch) {
  const Settings rules = CO_TRY(settings(name));
  std::vector<Result<Sent>> results(batch.size());
  for (size_t i = 0; i < batch.size(); ++i) {
    Message& message = batch[i].message;
    if (const Result<> legal = check_message(message, rules); !legal) {
      results[i] = Failure(legal.error());
    }
    if (rules.fifo && batch[i].delay.value_or(0s) != 0s) {
      results[i] =
          fail(kInvalidParameterValue, "DelaySeconds is not valid for one message of a FIFO queue");
    }
    if (rules.fifo && message.deduplication_id.empty()) {
      message.deduplication_id = to_hex(digest::sha256(message.body));
    }
    message.id = Id::random();
  }
  CO_TRY(co_await change_durably(std::move(name), [&](Queue& queue) {
    for (size_t i = 0; i < batch.size(); ++i) {
      if (results[i]) results[i] = append(queue, batch[i]);
    }
    wake_receiver(queue);
    return ok();
  }));
  co_return results;
}

Result<Sent> Queues::append(Queue& queue, Outgoing& outgoing) {
  Message& message = outgoing.message;
  const Settings& rules = queue.settings;
  Id memo_key;
  if (rules.fifo) {
    memo_key = digest::id_of(encode(queue.definition.uid, message.deduplication_id,
                                    rules.deduplication_per_group ? message.group : ""));
    if (const auto earlier = journal_->recall(memo_key)) return earlier->as<Sent>();
  }
  message.sent = clock_.now();
  const Duration delay = rules.fifo ? rules.delay : outgoing.delay.value_or(rules.delay);
  // Without a delay it is visible at any time, so that a clock stepped back hides nothing.
  Slot slot{.sent = message.sent,
            .visible_at = delay > 0s ? message.sent + delay : Time(),
            .has_token = !message.token.empty()};
  slot.sequence = TRY(journal_->add(encode(message), queue.note_of(slot)));
  const Sent sent{message.id, slot.sequence};
  if (rules.fifo) journal_->remember(memo_key, journal::Note::of(sent), kDeduplicationWindow);
  queue.schedule.push(slot, rules.fifo ? message.group : "", message.sent);
  return sent;
}

Async<std::vector<Delivery>> Queues::receive(std::string name, ReceiveOptions options) {
  std::unique_lock lock(mutex_);  // Let go of before every wait.
  const QueuePtr queue = CO_TRY(find(name));
  const Id uid = queue->definition.uid;
  const auto deadline = SteadyClock::now() + options.wait.value_or(queue->settings.wait);
  std::vector<Slot> slots = take(*queue, options);
  while (slots.empty() && !waits_ended_ && queue->entry != 0 && SteadyClock::now() < deadline) {
    const auto place = queue->receivers.emplace(queue->receivers.end());
    lock.unlock();
    co_await place->wait_for(deadline - SteadyClock::now());
    // A message handed to a closed connection would hold up its group for a visibility timeout.
    const bool abandoned = options.abandoned && options.abandoned();
    lock.lock();
    queue->receivers.erase(place);
    if (abandoned) break;
    slots = take(*queue, options);
  }
  wake_receiver(*queue);
  lock.unlock();

  std::vector<Delivery> deliveries;
  if (slots.empty()) co_return deliveries;
  // Also covers these messages' sends, and the deletes that unlocked their groups.
  CO_TRY(co_await journal_->sync());
  for (const Slot& slot : slots) {
    const auto payload = co_await journal_->read(slot.sequence);
    if (failed_with(payload, journal::kNoSuchEntry)) continue;  // Purged meanwhile.
    deliveries.emplace_back(CO_TRY(decode<Message>(CO_TRY(payload))), slot,
                            to_hex(encode(Receipt{uid, slot.sequence, slot.receives})));
  }
  co_return deliveries;
}

std::vector<Slot> Queues::take(Queue& queue, const ReceiveOptions& options) {
  const Time now = clock_.now();
  const std::optional<Redrive>& redrive = queue.settings.redrive;
  const QueuePtr dead_letters = redrive ? find(redrive->queue).value_or(nullptr) : nullptr;
  const auto divert = [&](const Slot& slot, std::string_view group) {
    if (!dead_letters || slot.receives < redrive->max_receives) return false;
    // It loses its token: deleting it there, as in a redrive, must not free what it stands for.
    const Slot moved{.sequence = slot.sequence, .sent = slot.sent};
    journal_->annotate(slot.sequence, dead_letters->note_of(moved));
    dead_letters->schedule.push(moved, group, now);
    return true;
  };
  std::vector<Slot> slots = queue.schedule.take(
      options.limit, options.visibility.value_or(queue.settings.visibility), now, divert);
  for (const Slot& slot : slots) journal_->annotate(slot.sequence, queue.note_of(slot));
  return slots;
}

// Wakes one, which wakes the next if it leaves messages behind.
void Queues::wake_receiver(Queue& queue) {
  if (!queue.receivers.empty() && queue.schedule.has_ready(clock_.now())) {
    queue.receivers.front().set();
  }
}

Async<std::vector<Result<>>> Queues::erase(std::string name, std::vector<std::string> receipts) {
  std::vector<Result<>> results;
  std::vector<journal::EntryId> with_tokens;
  const auto erase_one = [&](Queue& queue, std::string_view text) -> Result<> {
    const Receipt receipt = TRY(parse_receipt(text, queue.definition));
    const Slot* slot = queue.schedule.find_received(receipt.sequence);
    if (slot == nullptr) return ok();
    if (queue.settings.fifo && !holds(receipt, *slot, clock_.now())) return expired_receipt();
    if (slot->has_token) {
      journal_->annotate(slot->sequence, queue.note_of(*slot, Role::kDeleted));
      with_tokens.push_back(slot->sequence);
    } else {
      journal_->remove(slot->sequence);
    }
    queue.schedule.erase(receipt.sequence);
    return ok();
  };
  const Result<> durable = co_await change_durably(std::move(name), [&](Queue& queue) {
    for (const std::string& receipt : receipts) results.push_back(erase_one(queue, receipt));
    wake_receiver(queue);
    return ok();
  });
  CO_TRY(co_await deletions_.tell_if(durable, std::move(with_tokens)));
  co_return results;
}

Async<> Queues::report_deleted(std::vector<std::string> tokens) {
  std::vector<journal::EntryId> entries;
  Result<> durable;
  for (std::string& token : tokens) {
    const auto entry = journal_->add(encode(Message{.token = std::move(token)}),
                                     journal::Note::of(EntryState{.role = Role::kDeleted}));
    if (entry) entries.push_back(*entry);
    if (!entry) durable = Failure(entry.error());
  }
  if (durable) durable = co_await journal_->sync();
  co_return co_await deletions_.tell_if(durable, std::move(entries));
}

Async<std::vector<Result<>>> Queues::change_visibility(std::string name,
                                                       std::vector<VisibilityChange> changes) {
  std::vector<Result<>> results;
  const auto change_one = [&](Queue& queue, const VisibilityChange& change) -> Result<> {
    const Time now = clock_.now();
    const Receipt receipt = TRY(parse_receipt(change.receipt, queue.definition));
    const Slot* slot = queue.schedule.find_received(receipt.sequence);
    if (slot == nullptr) {
      return fail(kInvalidParameterValue,
                  "Message does not exist or is not available for visibility timeout change.");
    }
    if (slot->visible_at <= now && !queue.settings.fifo) {
      return fail(kMessageNotInflight, "the message is not in flight");
    }
    if (!holds(receipt, *slot, now)) return expired_receipt();
    queue.schedule.set_visible_at(slot->sequence, now + change.visibility);
    journal_->annotate(slot->sequence, queue.note_of(*slot));
    return ok();
  };
  CO_TRY(co_await change_durably(std::move(name), [&](Queue& queue) {
    for (const VisibilityChange& change : changes) results.push_back(change_one(queue, change));
    wake_receiver(queue);
    return ok();
  }));
  co_return results;
}

void Queues::maintain(const Executor& executor) {
  deletions_.retry(executor);
  const std::scoped_lock lock(mutex_);
  const Time now = clock_.now();
  for (const auto& [name, queue] : queues_) {
    for (const auto entry : queue->schedule.drop_older(now - queue->settings.retention, now)) {
      journal_->remove(entry);
    }
    wake_receiver(*queue);
  }
}

void Queues::stop_waiting() {
  const std::scoped_lock lock(mutex_);
  waits_ended_ = true;
  for (const auto& [name, queue] : queues_) {
    for (const Latch& receiver : queue->receivers) receiver.set();
  }
}

}  // namespace layover::queue
