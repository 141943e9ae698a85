// Queues: which there are, their settings, and getting them back after a restart.

#include "base/codec.h"
#include "queue/queue_state.h"

namespace layover::queue {
namespace {

constexpr size_t kMostQueues = 100'000;
constexpr size_t kMostTags = 50;

}  // namespace

Result<std::unique_ptr<Queues>> Queues::open(const journal::Options& options, const Clock& clock,
                                             BlockingPool& disk, OnDeleted on_deleted) {
  auto queues = std::make_unique<Queues>(TRY(journal::Journal::open(options, clock, disk)), clock,
                                         std::move(on_deleted));
  TRY(queues->recover());
  return queues;
}

Queues::Queues(std::unique_ptr<journal::Journal> journal, const Clock& clock, OnDeleted on_deleted)
    : journal_(std::move(journal)), clock_(clock), deletions_(*journal_, std::move(on_deleted)) {}

Queues::~Queues() = default;

Result<> Queues::recover() {
  const Time now = clock_.now();
  std::map<uint32_t, QueuePtr> by_number;
  // A changed definition is a new entry, so a queue's messages can come before it.
  TRY(journal_->replay(
      [&](journal::EntryId entry, std::string_view payload, journal::Note note) -> Result<> {
        const auto state = note.as<EntryState>();
        QueuePtr& queue = by_number[state.queue];
        if (!queue) queue = std::make_shared<Queue>(state.queue);
        if (state.role == Role::kDeleted) {
          deletions_.defer({&entry, 1});
        } else if (state.role == Role::kDefinition) {
          journal_->remove(std::exchange(queue->entry, entry));
          queue->definition = TRY(decode<Definition>(payload));
          queue->settings = TRY(Settings::parse(queue->definition.attributes));
        } else {
          const auto message = TRY(decode<Message>(payload));
          // Only a FIFO queue's messages have a deduplication id, and only they stand in line.
          queue->schedule.push({entry, message.sent, state.visible_at, state.first_received,
                                state.receives, state.has_token != 0},
                               message.deduplication_id.empty() ? "" : message.group, now);
        }
        return ok();
      }));
  for (const auto& [number, queue] : by_number) {
    next_number_ = number + 1;
    if (queue->entry == 0) {
      drop_messages(*queue);
    } else {
      queues_.emplace(queue->definition.name, queue);
    }
  }
  return ok();
}

Result<Queues::QueuePtr> Queues::find(std::string_view name) const {
  const auto queue = queues_.find(name);
  if (queue == queues_.end()) {
    return fail(kQueueDoesNotExist, "The specified queue does not exist.");
  }
  return queue->second;
}

Result<> Queues::define(Queue& queue, Definition definition) {
  const Settings settings = TRY(Settings::parse(definition.attributes));
  if (definition.tags.size() > kMostTags) {
    return fail(kInvalidParameterValue, "a queue has at most {} tags", kMostTags);
  }
  if (settings.redrive) {
    const auto target = find(settings.redrive->queue);
    if (!target || (*target)->settings.fifo != settings.fifo || target->get() == &queue) {
      return fail(kInvalidParameterValue,
                  "the dead-letter queue must exist, and be another queue of the same type");
    }
  }
  definition.modified = clock_.now();
  const auto entry = TRY(journal_->add(encode(definition), queue.note_of({}, Role::kDefinition)));
  journal_->remove(std::exchange(queue.entry, entry));
  queue.definition = std::move(definition);
  queue.settings = settings;
  return ok();
}

void Queues::drop_messages(Queue& queue) {
  for (const journal::EntryId entry : queue.schedule.drop_all()) journal_->remove(entry);
}

Async<> Queues::create(std::string name, Attributes attributes, Attributes tags) {
  const Attributes complete = CO_TRY(initial_attributes(name, attributes));
  {
    const std::scoped_lock lock(mutex_);
    if (const auto present = find(name)) {
      const Attributes& held = (*present)->definition.attributes;
      if (changed_attributes(held, attributes).value_or(Attributes()) != held) {
        co_return fail(kQueueNameExists, "a queue of that name exists, with other attributes");
      }
    } else {
      if (queues_.size() >= kMostQueues) {
        co_return fail(kInvalidParameterValue, "there are {} queues already", kMostQueues);
      }
      auto queue = std::make_shared<Queue>(next_number_++);
      CO_TRY(define(*queue, {name, complete, std::move(tags), Id::random(), clock_.now()}));
      queues_.emplace(name, std::move(queue));
    }
  }
  co_return co_await journal_->sync();
}

Async<> Queues::change_durably(std::string name, std::function<Result<>(Queue&)> change) {
  {
    const std::scoped_lock lock(mutex_);
    const QueuePtr queue = CO_TRY(find(name));
    CO_TRY(change(*queue));
  }
  co_return co_await journal_->sync();
}

Async<> Queues::pin(std::string name) {
  const Attributes attributes{{"FifoQueue", name.ends_with(".fifo") ? "true" : "false"}};
  CO_TRY(co_await create(name, attributes));
  co_return co_await change_durably(name, [](Queue& queue) {
    queue.pinned = true;
    return ok();
  });
}

Async<> Queues::set_attributes(std::string name, Attributes changes) {
  return change_durably(
      std::move(name), [this, changes = std::move(changes)](Queue& queue) -> Result<> {
        Definition definition = queue.definition;
        definition.attributes = TRY(changed_attributes(definition.attributes, changes));
        return define(queue, std::move(definition));
      });
}

Async<> Queues::set_tags(std::string name, Attributes added, std::vector<std::string> removed) {
  return change_durably(std::move(name), [this, added = std::move(added),
                                          removed = std::move(removed)](Queue& queue) {
    Definition definition = queue.definition;
    for (const auto& [key, value] : added) definition.tags[key] = value;
    for (const std::string& key : removed) definition.tags.erase(key);
    return define(queue, std::move(definition));
  });
}

Async<> Queues::purge(std::string name) {
  return change_durably(std::move(name), [this](Queue& queue) {
    drop_messages(queue);
    return ok();
  });
}

Async<> Queues::destroy(std::string name) {
  return change_durably(std::move(name), [this](Queue& queue) -> Result<> {
    if (queue.pinned) {
      return fail(kInvalidParameterValue,
                  "a landing bucket sends its events to this queue; change the config file first");
    }
    journal_->remove(std::exchange(queue.entry, 0));
    drop_messages(queue);
    for (const Latch& receiver : queue.receivers) receiver.set();
    queues_.erase(queue.definition.name);
    return ok();
  });
}

Result<Description> Queues::describe(std::string_view name) {
  const std::scoped_lock lock(mutex_);
  const QueuePtr queue = TRY(find(name));
  return Description{queue->definition, queue->settings, queue->schedule.counts(clock_.now())};
}

Result<Settings> Queues::settings(std::string_view name) {
  const std::scoped_lock lock(mutex_);
  return TRY(find(name))->settings;
}

std::vector<std::string> Queues::names() const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> names;
  names.reserve(queues_.size());
  for (const auto& [name, queue] : queues_) names.push_back(name);
  return names;
}

}  // namespace layover::queue
