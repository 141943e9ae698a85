#include "landing/landing.h"

#include "base/codec.h"
#include "landing/mover.h"
#include "landing/sweeper.h"
#include "landing/writes.h"

namespace layover::landing {
namespace {

using store::kOwnKeyPrefix;

Result<> check_not_reserved(const store::Write& write) {
  if (write.name.key.starts_with(kOwnKeyPrefix)) {
    return fail(kInvalidArgument, "keys under {} are Layover's own", kOwnKeyPrefix);
  }
  for (const auto& [name, value] : write.info.headers) {
    if (name.starts_with(store::kOwnMetadataPrefix)) {
      return fail(kInvalidArgument, "metadata named layover-* is Layover's own");
    }
  }
  return ok();
}

Failure gone() {
  return fail(kGone, "this upload was released, has expired or was overwritten");
}

}  // namespace

Result<std::unique_ptr<Landing>> Landing::open(const std::vector<Bucket>& buckets,
                                               const Parts& parts) {
  auto landing = std::make_unique<Landing>(buckets, parts);
  TRY(recover(*landing->zone_));
  return landing;
}

Landing::Landing(const std::vector<Bucket>& buckets, const Parts& parts)
    : zone_(std::make_unique<Zone>(parts.journal, parts.arena, parts.durable, parts.clock)),
      mover_(std::make_unique<Mover>(*zone_)),
      sweeper_(std::make_unique<Sweeper>(*zone_)) {
  for (const Bucket& bucket : buckets) {
    zone_->bays.try_emplace(bucket.name, bucket,
                            Announcer::Context{zone_->log, parts.links, parts.region, parts.clock});
  }
  zone_->arena.set_evictable(&zone_->lingering);
}

Landing::~Landing() {
  zone_->arena.set_evictable(nullptr);
}

Async<store::ObjectInfo> Landing::put(store::Write write) {
  Bay* bay = CO_TRY(zone_->bay(write.name.bucket));
  CO_TRY(check_not_reserved(write));
  if (zone_->arena.above(memory::Arena::kHighWatermark)) {
    mover_->move_due(co_await asio::this_coro::executor);
  }
  co_return co_await land(*zone_, *bay, std::move(write));
}

Async<store::Object> Landing::get(store::Read read) {
  Bay* bay = CO_TRY(zone_->bay(read.name.bucket));
  Result<store::Object> object = store::no_such_key();
  const UploadPtr held = zone_->find_in_ram(*bay, read.name);
  if (held) {
    if (!read.id || held->info.has_id(*read.id)) {
      object = store::open_object(read, held->info, *held->body);
    }
  } else if (!read.name.key.starts_with(kOwnKeyPrefix) &&
             !(read.id && zone_->history.never_stored(*read.id))) {
    object = co_await zone_->durable.get(read);
  }
  if (read.id && failed_with(object, store::kNoSuchKey)) co_return gone();
  if (!object || !object->body || !object->range) co_return object;

  bay->ledger.add(held ? &Counts::reads_from_ram : &Counts::reads_from_store);
  // An object without a stamp is not Layover's, and is never consumed.
  if (!object->info.stamp) co_return object;
  const UploadName upload{std::move(read.name), object->info.stamp->id};
  zone_->history.note(upload.id, Step::kDownloaded);
  if (bay->rules.release == Release::kRead) {
    object->on_delivered =
        std::bind_front(&Landing::count_read, this, bay, upload, *object->range, object->info.size);
  }
  co_return object;
}

Task<> Landing::count_read(Bay* bay, UploadName upload, memory::ByteRange range, uint64_t size) {
  if (!zone_->reads.served(upload.id, range, size)) co_return;
  const auto guard = co_await zone_->locks.lock(slot_of(upload.object));
  const Time until = zone_->clock.now() + bay->rules.linger;
  const UploadPtr held = bay->shelf.find(upload.object.key);
  if (held && held->info.has_id(upload.id)) {
    // Once it lingers its blocks can be reused at any moment, so the journal lets go of it first.
    zone_->log.left_ram(held->entry);
    (void)co_await zone_->log.sync();
    if (bay->rules.linger > 0s) zone_->lingering.keep(held, until);
    (void)co_await zone_->discard(*bay, held, Fate::kReleased);
  } else if (!zone_->find_in_ram(*bay, upload.object)) {
    zone_->lingering.keep_stored(std::move(upload), until);
  }
}

Async<> Landing::remove(store::Removal removal) {
  if (removal.id) co_return co_await zone_->release({std::move(removal.name), *removal.id});
  Bay* bay = CO_TRY(zone_->bay(removal.name.bucket));
  if (removal.name.key.starts_with(kOwnKeyPrefix)) co_return ok();
  co_return co_await remove_key(*zone_, *bay, std::move(removal));
}

Async<store::Listing> Landing::list(store::ListQuery query) {
  const Bay* bay = CO_TRY(zone_->bay(query.bucket));
  // RAM first: an object that is spilled in between is then seen twice, and never missed.
  const store::Listing in_ram = CO_TRY(bay->shelf.list(query));
  store::Listing stored = CO_TRY(co_await zone_->durable.list(query));
  const bool any_lingering = !zone_->lingering.empty();
  std::erase_if(stored.entries, [&](const store::ListEntry& entry) {
    return entry.key.starts_with(kOwnKeyPrefix) ||
           (any_lingering && !entry.is_prefix &&
            zone_->lingering.contains(slot_of({query.bucket, entry.key})));
  });
  co_return store::merge(in_ram, stored, query.limit);
}

Async<> Landing::release(std::string token) {
  co_return co_await zone_->release(CO_TRY(decode<UploadName>(token)));
}

void Landing::maintain(const Executor& executor) {
  for (auto& [name, bay] : zone_->bays) bay.announcer.maintain(executor);
  mover_->move_due(executor);
  sweeper_->sweep_due(executor);
}

Task<> Landing::settle() {
  for (auto& [name, bay] : zone_->bays) co_await bay.announcer.stop();
  co_await mover_->settle();
  co_await sweeper_->settle();
}

Async<> Landing::empty_ram() {
  return mover_->empty_ram();
}

Async<> Landing::drain() {
  const Executor executor = co_await asio::this_coro::executor;
  for (auto& [name, bay] : zone_->bays) bay.announcer.maintain(executor);
  const Result<> emptied = co_await empty_ram();
  co_await sweeper_->stop();
  co_await settle();
  CO_TRY(co_await zone_->log.sync());
  co_return emptied;
}

Async<> Landing::set_pause(bool Pauses::* what, bool paused) {
  zone_->log.set_pause(what, paused);
  return zone_->log.sync();
}

Pauses Landing::pauses() const {
  return zone_->log.pauses();
}

Task<size_t> Landing::resend() {
  size_t resent = 0;
  for (auto& [name, bay] : zone_->bays) resent += co_await bay.announcer.resend();
  co_return resent;
}

std::vector<BucketStatus> Landing::status() const {
  std::vector<BucketStatus> buckets;
  for (const auto& [name, bay] : zone_->bays) {
    const Shelf::Totals held = bay.shelf.totals();
    buckets.emplace_back(name, bay.ledger.counts(), held.bytes, held.oldest, bay.announcer.status(),
                         bay.announcer.set_aside_count());
  }
  return buckets;
}

Result<> Landing::spill_health() const {
  return mover_->spill_health();
}

Async<Troubles> Landing::troubles(std::string bucket) {
  Bay* bay = CO_TRY(zone_->bay(bucket));
  std::vector<SetAsideEvent> set_aside = co_await bay->announcer.list_set_aside(1000);
  co_return Troubles{bay->losses.list(), std::move(set_aside)};
}

Async<Trace> Landing::trace(store::ObjectName name) {
  const Bay* bay = CO_TRY(zone_->bay(name.bucket));
  Trace trace{zone_->history.of_key(slot_of(name))};
  if (zone_->find_in_ram(*bay, name)) {
    trace.place = Place::kRam;
    co_return trace;
  }
  const auto stored = co_await zone_->durable.get({.name = std::move(name), .info_only = true});
  if (!failed_with(stored, store::kNoSuchKey)) {
    trace.place = stored ? Place::kStore : Place::kUnknown;
  }
  co_return trace;
}

}  // namespace layover::landing
