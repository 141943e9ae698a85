#include "landing/upload_log.h"

#include "base/codec.h"
#include "digest/sha.h"
#include "queue/queues.h"

namespace layover::landing {
namespace {

// A little longer than the queue's own, so that the queue never drops the event of a new upload.
constexpr Duration kRetryWindow = queue::kDeduplicationWindow + 30s;

// The numbers are stored.
enum class Role : uint32_t {
  kUpload = 1,  // The payload is an UploadRecord.
  kNode = 2,    // There is one, with no payload.
};

// The journal's note on an entry.
struct EntryState {
  Role role = Role::kUpload;
  uint32_t in_ram = 0;
  uint64_t unannounced = 0;
  uint64_t sequencer = 0;  // The node's last.
};

}  // namespace

Result<> UploadLog::replay(const Visitor& visit) {
  TRY(journal_.replay([&](Entry entry, std::string_view payload, journal::Note note) -> Result<> {
    const auto state = note.as<EntryState>();
    if (state.role == Role::kUpload) {
      return visit(entry, TRY(decode<UploadRecord>(payload)),
                   {state.in_ram != 0, state.unannounced != 0});
    }
    node_entry_ = entry;
    sequencer_ = state.sequencer;
    return ok();
  }));
  if (node_entry_ == 0)
    node_entry_ = TRY(journal_.add("", journal::Note::of(EntryState{Role::kNode})));
  return ok();
}

uint64_t UploadLog::next_sequencer() {
  const std::scoped_lock lock(mutex_);
  sequencer_ = std::max(sequencer_ + 1, static_cast<uint64_t>(epoch_ms(clock_.now())) << 20);
  journal_.annotate(node_entry_,
                    journal::Note::of(EntryState{.role = Role::kNode, .sequencer = sequencer_}));
  return sequencer_;
}

Result<UploadLog::Entry> UploadLog::add(const UploadRecord& record, Duties duties) {
  const EntryState state{.in_ram = duties.in_ram ? 1U : 0U,
                         .unannounced = duties.unannounced ? 1U : 0U};
  const Entry entry = TRY(journal_.add(encode(record), journal::Note::of(state)));
  if (!duties.in_ram && !duties.unannounced) forget(entry);
  return entry;
}

Async<UploadRecord> UploadLog::read(Entry entry) {
  co_return decode<UploadRecord>(CO_TRY(co_await journal_.read(entry)));
}

void UploadLog::remember(const Id& slot, LastWrite write) {
  journal_.remember(slot, journal::Note::of(write), kRetryWindow);
}

std::optional<LastWrite> UploadLog::last_write(const Id& slot) const {
  const auto note = journal_.recall(slot);
  return note ? std::optional(note->as<LastWrite>()) : std::nullopt;
}

void UploadLog::end_retries(const Id& slot) {
  if (const auto last = last_write(slot); last && last->fingerprint != 0)
    remember(slot, {last->id});
}

void UploadLog::discharge(Entry entry, Duties done) {
  journal_.update(entry, [done](journal::Note& note) {
    auto state = note.as<EntryState>();
    if (done.in_ram) state.in_ram = 0;
    if (done.unannounced) state.unannounced = 0;
    note = journal::Note::of(state);
    return state.in_ram != 0 || state.unannounced != 0;
  });
}

Id slot_of(const store::ObjectName& name) {
  return digest::id_of(encode(name));
}

}  // namespace layover::landing
