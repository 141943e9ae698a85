#include "landing/zone.h"

namespace layover::landing {

void Losses::add(UploadLog::Entry entry, LostUpload upload) {
  const std::scoped_lock lock(mutex_);
  lost_.emplace(entry, std::move(upload));
}

void Losses::forget_older(Time cutoff, UploadLog& log) {
  const std::scoped_lock lock(mutex_);
  while (!lost_.empty() && lost_.begin()->second.landed <= cutoff) {
    log.forget(lost_.extract(lost_.begin()).key());
  }
}

std::vector<LostUpload> Losses::list() const {
  const std::scoped_lock lock(mutex_);
  std::vector<LostUpload> uploads;
  uploads.reserve(lost_.size());
  for (const auto& [entry, upload] : lost_) uploads.push_back(upload);
  return uploads;
}

Result<Bay*> Zone::bay(std::string_view bucket) {
  const auto found = bays.find(bucket);
  if (found == bays.end()) return fail(store::kNoSuchBucket, "there is no bucket {:?}", bucket);
  return &found->second;
}

UploadPtr Zone::find_in_ram(const Bay& bay, const store::ObjectName& name) const {
  const UploadPtr held = bay.shelf.find(name.key);
  return held || bay.rules.release != Release::kRead ? held : lingering.find(slot_of(name));
}

UploadPtr Zone::make_upload(const UploadRecord& record,
                            std::shared_ptr<const memory::ArenaBody> body) {
  constexpr uint64_t kFixedBytes = 768;
  constexpr uint64_t kBytesPerHeader = 128;
  uint64_t bytes = kFixedBytes + record.name.key.size();
  for (const auto& [name, value] : record.info.headers) {
    bytes += kBytesPerHeader + name.size() + value.size();
  }
  memory::Budget::Lease bookkeeping(arena.budget());
  bookkeeping.grow(bytes);
  return std::make_shared<Upload>(0, record.name, record.info, std::move(body), record.crc32c,
                                  std::move(bookkeeping));
}

Async<> Zone::store_durably(store::Write write) {
  const auto extend = [this, bucket = write.name.bucket, landed = write.info.modified] {
    log.change_stored_period(bucket, [&](StoredPeriod& period) {
      period = {period.empty() ? landed : std::min(period.from, landed),
                std::max(period.until, clock.now())};
    });
  };
  // Before, in case of a crash; and after, in case a sweep came in between.
  extend();
  const auto stored = co_await durable.put(std::move(write));
  extend();
  co_return stored ? ok() : Failure(stored.error());
}

void Zone::take_off_shelf(Bay& bay, const Upload& upload, Fate fate) {
  constexpr std::array kSteps{Step::kReleased, Step::kSpilled, Step::kExpired, Step::kOverwritten,
                              Step::kLost};
  bay.shelf.erase(upload);
  bay.ledger.settle(fate);
  history.note(upload.stamp().id, kSteps.at(std::to_underlying(fate)));
  log.left_ram(upload.entry);
}

Async<> Zone::retire(Bay& bay, UploadPtr upload, Fate fate) {
  take_off_shelf(bay, *upload, fate);
  // `upload` keeps its blocks until then: a restart must never find them holding other bytes.
  co_return co_await log.sync();
}

Async<> Zone::discard(Bay& bay, UploadPtr upload, Fate fate) {
  std::optional<store::Removal> copy;
  if (upload->maybe_stored) copy = {upload->name, upload->stamp().id};
  CO_TRY(co_await retire(bay, std::move(upload), fate));
  co_return copy ? co_await durable.remove(std::move(*copy)) : ok();
}

Async<> Zone::release(UploadName upload) {
  const Result<Bay*> found = bay(upload.object.bucket);
  if (!found) co_return ok();
  const auto guard = co_await locks.lock(slot_of(upload.object));
  if (UploadPtr held = (*found)->shelf.find(upload.object.key);
      held && held->info.has_id(upload.id)) {
    co_return co_await discard(**found, std::move(held), Fate::kReleased);
  }
  if (history.never_stored(upload.id)) co_return ok();
  CO_TRY(co_await durable.remove({std::move(upload.object), upload.id}));
  history.note(upload.id, Step::kReleased);
  co_return ok();
}

}  // namespace layover::landing
