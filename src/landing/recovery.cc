#include "base/log.h"
#include "digest/crc.h"
#include "landing/zone.h"

namespace layover::landing {
namespace {

std::shared_ptr<memory::ArenaBody> find_intact(memory::Arena& arena, const UploadRecord& record) {
  auto body = memory::ArenaBody::reclaim(arena, record.blocks, record.info.size);
  if (!body) return nullptr;
  uint32_t crc = 0;
  for (const std::string_view piece : body->pieces({0, body->size()}))
    crc = digest::crc32c(piece, crc);
  return crc == record.crc32c ? body : nullptr;
}

void give_up(Zone& zone, Bay& bay, UploadLog::Entry entry, const UploadRecord& record) {
  log::error("lost {:?} in bucket {}, uploaded at {}: the memory that held it is gone",
             record.name.key, record.name.bucket, iso_date(record.info.modified));
  zone.log.forget(entry);
  zone.log.end_retries(slot_of(record.name));  // So that sending it again stores it again.
  bay.ledger.settle(Fate::kLost);
}

Result<> recover_upload(Zone& zone, UploadLog::Entry entry, const UploadRecord& record,
                        Duties duties) {
  const Result<Bay*> found = zone.bay(record.name.bucket);
  if (!found) {
    return fail(kInvalidArgument,
                "the last run left uploads in the bucket {:?}, which the config no longer has; "
                "put it back, and remove it after a clean stop",
                record.name.bucket);
  }
  Bay& bay = **found;
  if (const UploadPtr older = bay.shelf.find(record.name.key)) {
    bay.shelf.erase(*older);
    bay.ledger.settle(Fate::kOverwritten);
    zone.log.left_ram(older->entry);
  }
  if (duties.in_ram) {
    bay.ledger.accept();
    auto body = find_intact(zone.arena, record);
    if (!body) {
      give_up(zone, bay, entry, record);
      return ok();
    }
    UploadPtr upload = zone.make_upload(record, std::move(body));
    upload->entry = entry;
    upload->maybe_stored = true;
    bay.shelf.put(std::move(upload));
  }
  if (duties.unannounced) bay.announcer.enqueue(entry, record.group);
  return ok();
}

}  // namespace

Result<> recover(Zone& zone) {
  return zone.log.replay(std::bind_front(recover_upload, std::ref(zone)));
}

}  // namespace layover::landing
