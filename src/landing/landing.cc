#include "landing/landing.h"

#include "base/codec.h"
#include "landing/arrival.h"
#include "landing/mover.h"

namespace layover::landing {
namespace {

constexpr std::string_view kOwnKeys = ".layover/";
constexpr std::string_view kOwnMetadata = "x-amz-meta-layover-";

Result<> check_not_reserved(const store::Write& write) {
  if (write.name.key.starts_with(kOwnKeys))
    return fail(kInvalidArgument, "keys under {} are Layover's own", kOwnKeys);
  for (const auto& [name, value] : write.info.headers) {
    if (name.starts_with(kOwnMetadata))
      return fail(kInvalidArgument, "metadata named layover-* is Layover's own");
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
      mover_(std::make_unique<Mover>(*zone_)) {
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
  if (zone_->arena.above(memory::Arena::kHighWatermark))
    mover_->move_due(co_await asio::this_coro::executor);
  co_return co_await land(*zone_, *bay, std::move(write));
}

Async<store::Object> Landing::get(store::Read read) {
  Bay* bay = CO_TRY(zone_->bay(read.name.bucket));
  Result<store::Object> object = store::no_such_key();
  if (const UploadPtr held = zone_->find_in_ram(*bay, read.name)) {
    if (!read.id || held->info.has_id(*read.id))
      object = store::open_object(read, held->info, *held->body);
  } else if (!read.name.key.starts_with(kOwnKeys)) {
    object = co_await zone_->durable.get(read);
  }
  if (read.id && failed_with(object, store::kNoSuchKey)) co_return gone();

  // An object without a stamp is not Layover's, and is never consumed.
  if (object && object->body && object->range && object->info.stamp &&
      bay->rules.release == Release::kRead) {
    object->on_delivered = std::bind_front(&Landing::count_read, this, bay,
                                           UploadName{std::move(read.name), object->info.stamp->id},
                                           *object->range, object->info.size);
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
  if (removal.name.key.starts_with(kOwnKeys)) co_return ok();
  const Id slot = slot_of(removal.name);
  const auto guard = co_await zone_->locks.lock(slot);
  if (removal.precondition.any())
    CO_TRY(co_await check_precondition(*zone_, *bay, removal.name, removal.precondition));

  // The lower layer first, so that no reader sees an older upload come back. RAM is freed even if
  // that fails.
  const Result<> unstored = co_await zone_->durable.remove({removal.name});
  zone_->log.end_retries(slot);
  zone_->lingering.forget(slot);
  UploadPtr held = bay->shelf.find(removal.name.key);
  CO_TRY(
      co_await (held ? zone_->retire(*bay, std::move(held), Fate::kReleased) : zone_->log.sync()));
  co_return unstored;
}

Async<store::Listing> Landing::list(store::ListQuery query) {
  const Bay* bay = CO_TRY(zone_->bay(query.bucket));
  // RAM first: an object that is spilled in between is then seen twice, and never missed.
  const store::Listing in_ram = CO_TRY(bay->shelf.list(query));
  store::Listing stored = CO_TRY(co_await zone_->durable.list(query));
  const bool any_lingering = !zone_->lingering.empty();
  std::erase_if(stored.entries, [&](const store::ListEntry& entry) {
    return entry.key.starts_with(kOwnKeys) ||
           (any_lingering && !entry.is_prefix &&
            zone_->lingering.contains(slot_of({query.bucket, entry.key})));
  });
  co_return store::merge(in_ram, stored, query.limit);
}

Async<> Landing::release(std::string token) {
  co_return co_await zone_->release(CO_TRY(decode<UploadName>(token)));
}

void Landing::maintain(const Executor& executor) {
  for (auto& [name, bay] : zone_->bays) bay.announcer.dispatch(executor);
  mover_->move_due(executor);
  mover_->sweep_store(executor);
}

Task<> Landing::settle() {
  for (auto& [name, bay] : zone_->bays) co_await bay.announcer.stop();
  co_await mover_->settle();
}

Async<> Landing::drain() {
  const Executor executor = co_await asio::this_coro::executor;
  for (auto& [name, bay] : zone_->bays) bay.announcer.dispatch(executor);
  const Result<> emptied = co_await mover_->empty_ram();
  co_await settle();
  CO_TRY(co_await zone_->log.sync());
  co_return emptied;
}

std::vector<BucketStatus> Landing::status() const {
  std::vector<BucketStatus> buckets;
  for (const auto& [name, bay] : zone_->bays) {
    const Shelf::Totals held = bay.shelf.totals();
    buckets.emplace_back(name, bay.ledger.counts(), held.objects, held.bytes,
                         bay.announcer.status());
  }
  return buckets;
}

}  // namespace layover::landing
