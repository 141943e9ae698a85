#include "landing/announcer.h"

#include "base/codec.h"
#include "events/event.h"

namespace layover::landing {
namespace {

constexpr auto kQueuePatience = 2s;
constexpr size_t kMostPendingEvents = 2'000'000;

}  // namespace

Announcer::Announcer(const Bucket& bucket, Context context)
    : bucket_(bucket), context_(std::move(context)) {
  if (bucket.queue != nullptr)
    publisher_.emplace(*bucket.queue, static_cast<Outbox&>(*this), context_.clock);
}

Result<> Announcer::check_room() const {
  if (status().pending < kMostPendingEvents) return ok();
  return fail(kSlowDown, "{} events are waiting for the bucket's queue", kMostPendingEvents);
}

void Announcer::enqueue(UploadLog::Entry entry, const std::string& group) {
  if (publisher_) {
    publisher_->enqueue(entry, group);
  } else {
    context_.log.announced(entry);
  }
}

void Announcer::dispatch(const Executor& executor) {
  if (publisher_) publisher_->dispatch(executor);
}

Task<> Announcer::announce(std::string group) {
  if (!publisher_) co_return;
  const Latch queued = publisher_->caught_up(group);
  publisher_->dispatch(co_await asio::this_coro::executor);
  co_await queued.wait_for(kQueuePatience);
}

Task<> Announcer::stop() {
  if (publisher_) co_await publisher_->stop();
}

events::Publisher::Status Announcer::status() const {
  return publisher_ ? publisher_->status() : events::Publisher::Status();
}

Async<events::Notice> Announcer::load(events::Ticket ticket) {
  const UploadRecord record = CO_TRY(co_await context_.log.read(ticket));
  const UploadName upload{record.name, record.info.stamp.value().id};
  const std::string url = context_.links.url(upload);
  co_return events::Notice{.body = events::to_json({context_.region, record.name, record.info,
                                                    record.origin, record.group, url, url}),
                           .group = record.group,
                           .id = upload.id.hex(),
                           .token = bucket_.release == Release::kAck ? encode(upload) : ""};
}

}  // namespace layover::landing
