#include "landing/writes.h"

#include "base/codec.h"
#include "digest/sha.h"

namespace layover::landing {
namespace {

struct Identity {
  LastWrite write;
  bool is_retry = false;
};

// Every attempt at one upload comes to the same id. After another write or a delete of the key, the
// same request is a new upload, so its id takes in the one before.
Identity identify(Zone& zone, Bay& bay, const Id& slot, const store::Write& write) {
  if (write.retry_identity.empty()) return {{Id::random()}};
  const Id natural = digest::id_of(encode(write.name, write.info.etag, write.retry_identity));
  const uint64_t fingerprint = std::bit_cast<std::array<uint64_t, 2>>(natural)[0] | 1;
  const std::optional<LastWrite> last = zone.log.last_write(slot);
  if (!last) {
    const UploadPtr held = bay.shelf.find(write.name.key);
    return {{natural, fingerprint}, held && held->info.has_id(natural)};
  }
  if (last->fingerprint == fingerprint) return {*last, true};
  return {{digest::id_of(encode(natural, last->id)), fingerprint}};
}

// Against what a read of the key would give. The key's lock is held.
Async<> check_precondition(Zone& zone, Bay& bay, store::ObjectName name,
                           store::Precondition precondition) {
  if (const UploadPtr held = zone.find_in_ram(bay, name)) co_return precondition.check(&held->info);
  const auto stored = co_await zone.durable.get({.name = std::move(name), .info_only = true});
  if (failed_with(stored, store::kNoSuchKey)) co_return precondition.check(nullptr);
  if (!stored) co_return Failure(stored.error());
  co_return precondition.check(&stored->info);
}

// After an error, neither the record nor a memory of its identity is left.
Async<UploadLog::Entry> journal_durably(Zone& zone, const UploadRecord& record, Duties duties,
                                        Id slot, LastWrite identity) {
  const UploadLog::Entry entry = CO_TRY(zone.log.add(record, duties));
  if (identity.fingerprint != 0 || zone.log.last_write(slot)) zone.log.remember(slot, identity);
  const Result<> durable = co_await zone.log.sync();
  if (durable) co_return entry;
  zone.log.forget(entry);
  zone.log.end_retries(slot);
  co_return Failure(durable.error());
}

// Puts the bytes where they will stay, and the record in the journal. The key's lock is held.
Async<> commit(Zone& zone, Bay& bay, Id slot, LastWrite identity, store::Write& write,
               std::string group) {
  auto targets = CO_TRY(bay.announcer.targets_of(events::Kind::kCreated, write.name.key));
  if (write.precondition.any()) {
    CO_TRY(co_await check_precondition(zone, bay, write.name, write.precondition));
  }
  write.info.modified = zone.clock.now();
  write.info.stamp = {identity.id, zone.log.next_sequencer()};
  UploadRecord record{.name = write.name,
                      .info = write.info,
                      .origin = std::move(write.origin),
                      .group = std::move(group),
                      .crc32c = write.crc32c,
                      .targets = std::move(targets)};
  Duties duties = all_unsent(record);

  UploadPtr upload;
  auto in_arena = std::dynamic_pointer_cast<const memory::ArenaBody>(write.body);
  if (in_arena && bay.rules.spill_after > 0s && !zone.log.pauses().uploads) {
    record.blocks = in_arena->blocks();
    upload = zone.make_upload(record, std::move(in_arena));
    duties.in_ram = 1;
  } else {
    in_arena.reset();
    CO_TRY(co_await zone.store_durably({write.name, write.info, write.body, write.crc32c}));
  }
  write.body.reset();

  const Result<UploadLog::Entry> entry =
      co_await journal_durably(zone, record, duties, slot, identity);
  if (!entry) {
    if (!upload) (void)co_await zone.durable.remove({write.name, identity.id});
    co_return Failure(entry.error());
  }

  zone.history.begin(identity.id, slot, write.info.size,
                     upload ? Step::kLandedInRam : Step::kLandedInStore, write.info.modified);
  if (upload) {
    upload->entry = *entry;
    bay.ledger.hold();
  } else {
    bay.ledger.pass_to_store();
  }
  UploadPtr replaced = upload ? bay.shelf.put(upload) : bay.shelf.find(write.name.key);
  zone.lingering.forget(slot);
  // A copy that cannot be removed now is hidden by this upload, and expires.
  if (replaced) (void)co_await zone.discard(bay, std::move(replaced), Fate::kOverwritten);
  // Last, since until now the upload before may have answered for the key.
  bay.announcer.enqueue(*entry, record, duties);
  co_return ok();
}

// The event of a DeleteObject, if some target wants one. The key's lock is held.
Async<> announce_removal(Zone& zone, Bay& bay, store::Removal removal,
                         std::vector<std::string> targets) {
  if (targets.empty()) co_return ok();
  const UploadRecord record{
      .name = removal.name,
      .info = {.modified = zone.clock.now(), .stamp = {{Id::random(), zone.log.next_sequencer()}}},
      .origin = std::move(removal.origin),
      .group = bay.rules.groups.group_of(removal.name.key),
      .kind = events::Kind::kRemoved,
      .targets = std::move(targets)};
  const UploadLog::Entry entry = CO_TRY(zone.log.add(record, all_unsent(record)));
  bay.announcer.enqueue(entry, record, all_unsent(record));
  co_return co_await zone.log.sync();
}

}  // namespace

Async<store::ObjectInfo> land(Zone& zone, Bay& bay, store::Write write) {
  const Id slot = slot_of(write.name);
  const std::string group = bay.rules.groups.group_of(write.name.key);
  Identity identity;
  {
    const auto guard = co_await zone.locks.lock(slot);
    identity = identify(zone, bay, slot, write);
    if (identity.is_retry) {
      bay.ledger.add(&Counts::retries);
      zone.history.note(identity.write.id, Step::kRetried);
    } else {
      CO_TRY(co_await commit(zone, bay, slot, identity.write, write, group));
    }
  }
  write.body.reset();
  const bool queued = co_await bay.announcer.announce(group);
  if (bay.rules.queue != nullptr) {
    zone.history.note(identity.write.id, queued ? Step::kQueued : Step::kDeferred);
  }
  co_return std::move(write.info);
}

Async<> remove_key(Zone& zone, Bay& bay, store::Removal removal) {
  const Id slot = slot_of(removal.name);
  const auto guard = co_await zone.locks.lock(slot);
  auto targets = CO_TRY(bay.announcer.targets_of(events::Kind::kRemoved, removal.name.key));
  if (removal.precondition.any()) {
    CO_TRY(co_await check_precondition(zone, bay, removal.name, removal.precondition));
  }

  // The lower layer first, so that no reader sees an older upload come back. RAM is freed even if
  // that fails.
  const Result<> unstored = co_await zone.durable.remove({removal.name});
  UploadPtr held = bay.shelf.find(removal.name.key);
  if (const auto last = zone.log.last_write(slot); last && !held && unstored) {
    zone.history.note(last->id, Step::kReleased);
  }
  zone.log.end_retries(slot);
  zone.lingering.forget(slot);
  CO_TRY(co_await (held ? zone.retire(bay, std::move(held), Fate::kReleased) : zone.log.sync()));
  CO_TRY(unstored);
  co_return co_await announce_removal(zone, bay, std::move(removal), std::move(targets));
}

}  // namespace layover::landing
