#include "journal/memo_archive.h"

namespace layover::journal {

Result<MemoArchive> MemoArchive::open(Options options, const Clock& clock, const Visitor& replay) {
  options.directory /= "memos";
  MemoArchive archive;
  archive.log_ =
      TRY(Log::open(options, clock, [&](Position position, std::string_view record) -> Result<> {
        const auto [key, memo] = TRY(decode<std::pair<Id, Memo>>(record));
        archive.note_expiry(position.partition, memo.expires);
        replay(key, memo);
        return ok();
      }));
  return archive;
}

void MemoArchive::add(const Id& key, const Memo& memo) {
  note_expiry(log_->append(encode(key, memo)).partition, memo.expires);
}

Result<> MemoArchive::drop_expired(Time now) {
  log_->roll_if_old();
  for (Log::Span span = log_->span(); span.oldest < span.active && last_expiry_[span.oldest] <= now;
       span = log_->span()) {
    TRY(sync());
    TRY(log_->drop_oldest());
    last_expiry_.erase(span.oldest);
  }
  return ok();
}

void MemoArchive::note_expiry(uint32_t partition, Time expires) {
  last_expiry_[partition] = std::max(last_expiry_[partition], expires);
}

}  // namespace layover::journal
