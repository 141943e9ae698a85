#pragma once

#include <functional>
#include <mutex>

#include "journal/journal.h"
#include "memory/buddy.h"
#include "store/object_store.h"

namespace layover::landing {

// What is journalled of an upload: its index entry and its outbox row at once.
struct UploadRecord {
  store::ObjectName name;
  store::ObjectInfo info;  // Has a stamp.
  store::Origin origin;
  std::string group;
  uint32_t crc32c = 0;
  std::vector<memory::Block> blocks;

  static void fields(auto& self, auto& visit) {
    visit(self.name, self.info, self.origin, self.group, self.crc32c, self.blocks);
  }
};

// Why an upload's record is still needed.
struct Duties {
  bool in_ram = false;
  bool unannounced = false;
};

// A key's last write, remembered for a while to tell a retry from a new upload.
struct LastWrite {
  Id id;
  uint64_t fingerprint = 0;  // Zero once nothing can be a retry of it.
};

// The landing zone's journal. A record stays while it has duties.
//
// Changes become durable in order, at `sync`. Threads: any.
class UploadLog {
 public:
  using Entry = journal::EntryId;
  using Visitor = std::function<Result<>(Entry entry, UploadRecord record, Duties duties)>;

  UploadLog(journal::Journal& journal, const Clock& clock) : journal_(journal), clock_(clock) {}

  // Call it once, first. Blocks.
  Result<> replay(const Visitor& visit);

  // Above every one before, even if the clock was stepped back.
  uint64_t next_sequencer();

  Result<Entry> add(const UploadRecord& record, Duties duties);
  void left_ram(Entry entry) { discharge(entry, {.in_ram = true}); }
  void announced(Entry entry) { discharge(entry, {.unannounced = true}); }
  void forget(Entry entry) { journal_.remove(entry); }
  Async<UploadRecord> read(Entry entry);

  // `slot` stands for a bucket and a key.
  void remember(const Id& slot, LastWrite write);
  std::optional<LastWrite> last_write(const Id& slot) const;

  // Makes the next write of that key a new upload, even if it repeats the last one.
  void end_retries(const Id& slot);

  Async<> sync() { return journal_.sync(); }

 private:
  void discharge(Entry entry, Duties done);

  journal::Journal& journal_;
  const Clock& clock_;
  std::mutex mutex_;
  Entry node_entry_ = 0;
  uint64_t sequencer_ = 0;
};

Id slot_of(const store::ObjectName& name);

}  // namespace layover::landing
