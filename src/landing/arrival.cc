#include "landing/arrival.h"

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

// Puts the bytes where they will stay, and the record in the journal. The key's lock is held.
Async<> commit(Zone& zone, Bay& bay, Id slot, LastWrite identity, store::Write& write,
               std::string group) {
  CO_TRY(bay.announcer.check_room());
  if (write.precondition.any())
    CO_TRY(co_await check_precondition(zone, bay, write.name, write.precondition));
  write.info.modified = zone.clock.now();
  write.info.stamp = {identity.id, zone.log.next_sequencer()};
  UploadRecord record{write.name, write.info, std::move(write.origin), std::move(group),
                      write.crc32c};

  UploadPtr upload;
  auto in_arena = std::dynamic_pointer_cast<const memory::ArenaBody>(write.body);
  if (in_arena && bay.rules.spill_after > 0s) {
    record.blocks = in_arena->blocks();
    upload = zone.make_upload(record, std::move(in_arena));
  } else {
    CO_TRY(co_await zone.durable.put({write.name, write.info, write.body, write.crc32c}));
  }
  write.body.reset();

  const Result<UploadLog::Entry> entry =
      zone.log.add(record, {upload != nullptr, bay.announcer.active()});
  if (entry && (identity.fingerprint != 0 || zone.log.last_write(slot)))
    zone.log.remember(slot, identity);
  if (const Result<> durable = entry ? co_await zone.log.sync() : Failure(entry.error());
      !durable) {
    if (entry) zone.log.forget(*entry);
    if (entry) zone.log.end_retries(slot);
    if (!upload) (void)co_await zone.durable.remove({write.name, identity.id});
    co_return durable;
  }

  bay.ledger.accept();
  if (upload) {
    upload->entry = *entry;
  } else {
    bay.ledger.settle(Fate::kSpilled);
  }
  UploadPtr replaced = upload ? bay.shelf.put(upload) : bay.shelf.find(write.name.key);
  zone.lingering.forget(slot);
  // A copy that cannot be removed now is hidden by this upload, and expires.
  if (replaced) (void)co_await zone.discard(bay, std::move(replaced), Fate::kOverwritten);
  // Last, since until now the upload before may have answered for the key.
  if (bay.announcer.active()) bay.announcer.enqueue(*entry, record.group);
  co_return ok();
}

}  // namespace

Async<store::ObjectInfo> land(Zone& zone, Bay& bay, store::Write write) {
  const Id slot = slot_of(write.name);
  const std::string group = bay.rules.groups.group_of(write.name.key);
  {
    const auto guard = co_await zone.locks.lock(slot);
    const Identity identity = identify(zone, bay, slot, write);
    if (identity.is_retry) {
      bay.ledger.retry();
    } else {
      CO_TRY(co_await commit(zone, bay, slot, identity.write, write, group));
    }
  }
  write.body.reset();
  co_await bay.announcer.announce(group);
  co_return std::move(write.info);
}

Async<> check_precondition(Zone& zone, Bay& bay, store::ObjectName name,
                           store::Precondition precondition) {
  if (const UploadPtr held = zone.find_in_ram(bay, name)) co_return precondition.check(&held->info);
  const auto stored = co_await zone.durable.get({.name = std::move(name), .info_only = true});
  if (failed_with(stored, store::kNoSuchKey)) co_return precondition.check(nullptr);
  if (!stored) co_return Failure(stored.error());
  co_return precondition.check(&stored->info);
}

}  // namespace layover::landing
