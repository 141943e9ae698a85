#include "events/publisher.h"

#include "base/log.h"

namespace layover::events {
namespace {

Duration pause_after(uint32_t failures) {
  return std::min<Duration>(5s, 25ms * (1U << std::min(failures, 10U)));
}

}  // namespace

void Publisher::enqueue(Ticket ticket, const std::string& group) {
  const std::scoped_lock lock(mutex_);
  const auto [entry, is_new] = groups_.try_emplace(group);
  entry->second.events.emplace_back(ticket);
  if (is_new) ready_.push_back(&*entry);
  ++status_.pending;
}

Latch Publisher::caught_up(const std::string& group) {
  const std::scoped_lock lock(mutex_);
  if (const auto entry = groups_.find(group); entry != groups_.end()) {
    std::optional<Latch>& last = entry->second.events.back().delivered;
    return last ? *last : last.emplace();
  }
  const Latch already;
  already.set();
  return already;
}

void Publisher::dispatch(const Executor& executor) {
  const Target::Limits limits = target_.limits();
  std::unique_lock lock(mutex_);
  const auto due = backing_off_.upper_bound(clock_.now());
  for (auto entry = backing_off_.begin(); entry != due; ++entry) ready_.push_back(entry->second);
  backing_off_.erase(backing_off_.begin(), due);
  while (sending_ + starting_ < limits.calls && starting_ * limits.batch < ready_.size()) {
    ++starting_;
    lock.unlock();
    senders_.spawn(executor, send_while_ready());
    lock.lock();
  }
}

Publisher::Status Publisher::status() const {
  const std::scoped_lock lock(mutex_);
  return status_;
}

Task<> Publisher::send_while_ready() {
  while (true) {
    co_await yield();  // Uploads that are ready on this thread get to join the batch.
    std::vector<Attempt> batch = take_batch();
    if (batch.empty()) co_return;
    co_await send(batch);
    const std::scoped_lock lock(mutex_);
    for (const Attempt& attempt : batch) settle(attempt);
    --sending_;
    if (ready_.empty()) co_return;
    ++starting_;
  }
}

std::vector<Publisher::Attempt> Publisher::take_batch() {
  std::vector<Attempt> batch;
  const std::scoped_lock lock(mutex_);
  for (; !ready_.empty() && batch.size() < target_.limits().batch; ready_.pop_front()) {
    batch.emplace_back(ready_.front(), ready_.front()->second.events.front().ticket);
  }
  --starting_;
  if (!batch.empty()) {
    ++sending_;
    ++status_.calls;
  }
  return batch;
}

Task<> Publisher::send(std::vector<Attempt>& batch) {
  std::vector<Notice> notices;
  for (Attempt& attempt : batch) {
    Result<Notice> notice = co_await outbox_.load(attempt.ticket);
    if (notice) {
      notices.push_back(std::move(*notice));
    } else {
      attempt.outcome = Failure(notice.error());
    }
  }
  if (notices.empty()) co_return;
  const auto results = co_await target_.send(std::move(notices));
  for (size_t sent = 0; Attempt & attempt : batch) {
    if (attempt.outcome) attempt.outcome = results ? results->at(sent++) : Failure(results.error());
    if (attempt.outcome) outbox_.delivered(attempt.ticket);
  }
}

void Publisher::settle(const Attempt& attempt) {
  auto& [name, group] = *attempt.group;
  if (!attempt.outcome) {
    if (backing_off_.empty() && group.failures == 0) {
      log::warning("{} did not take an event of {:?}, and will be asked again: {}", target_.name(),
                   name, attempt.outcome.error().message);
    }
    backing_off_.emplace(clock_.now() + pause_after(++group.failures), attempt.group);
    return;
  }
  if (const auto& delivered = group.events.front().delivered) delivered->set();
  group.events.pop_front();
  group.failures = 0;
  --status_.pending;
  ++status_.delivered;
  if (group.events.empty()) {
    groups_.erase(groups_.find(name));
  } else {
    ready_.push_back(attempt.group);
  }
}

}  // namespace layover::events
