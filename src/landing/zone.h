#pragma once

#include <map>

#include "base/key_locks.h"
#include "landing/announcer.h"
#include "landing/ledger.h"
#include "landing/lingering.h"
#include "landing/read_tracker.h"
#include "landing/shelf.h"

namespace layover::landing {

// A bucket at work.
struct Bay {
  Bay(Bucket bucket, Announcer::Context context)
      : rules(std::move(bucket)), announcer(rules, std::move(context)) {}

  const Bucket rules;
  Shelf shelf;
  Announcer announcer;
  Ledger ledger;
};

// The state that the parts of the landing zone share, and the steps that they have in common.
//
// Whatever changes a key holds that key's lock throughout: put, delete, release, spill and expiry.
// Reads take no lock, so an object is always in its new place before it leaves the old one.
struct Zone {
  Zone(journal::Journal& journal, memory::Arena& ram, store::DurableStore& store, const Clock& time)
      : log(journal, time), arena(ram), durable(store), clock(time) {}

  // Errors: kNoSuchBucket.
  Result<Bay*> bay(std::string_view bucket);

  // The key's upload, held or lingering; or null.
  UploadPtr find_in_ram(const Bay& bay, const store::ObjectName& name) const;

  // Its bookkeeping counts against the arena's limit, and so toward the watermarks.
  UploadPtr make_upload(const UploadRecord& record, std::shared_ptr<const memory::ArenaBody> body);

  // Takes an upload out of RAM, durably. The key's lock is held.
  Async<> retire(Bay& bay, UploadPtr upload, Fate fate);

  // As `retire`, and removes the copy that a spill may have left in the durable store.
  Async<> discard(Bay& bay, UploadPtr upload, Fate fate);

  // Removes that very upload from wherever it is. Takes the key's lock.
  Async<> release(UploadName upload);

  UploadLog log;
  memory::Arena& arena;
  store::DurableStore& durable;
  const Clock& clock;
  std::map<std::string, Bay, std::less<>> bays;
  KeyLocks locks;
  Lingering lingering;
  ReadTracker reads;
};

// Puts back what a killed process held, and names what is lost. Blocks.
Result<> recover(Zone& zone);

}  // namespace layover::landing
