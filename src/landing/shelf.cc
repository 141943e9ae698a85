#include "landing/shelf.h"

namespace layover::landing {

uint64_t Upload::footprint() const {
  uint64_t bytes = bookkeeping.bytes();
  for (const memory::Block block : body->blocks()) bytes += block.size;
  return bytes;
}

UploadPtr Shelf::put(UploadPtr upload) {
  const std::scoped_lock lock(mutex_);
  const auto present = by_key_.find(upload->name.key);
  UploadPtr replaced = present == by_key_.end() ? nullptr : present->second;
  if (replaced) erase_locked(*replaced);
  bytes_ += upload->info.size;
  landed_.insert(landed_.end(), upload->info.modified);
  by_key_.emplace(upload->name.key, upload);
  upload->turn = ++turns_;
  unclaimed_.emplace(turns_, std::move(upload));
  return replaced;
}

void Shelf::erase(const Upload& upload) {
  const std::scoped_lock lock(mutex_);
  erase_locked(upload);
}

void Shelf::erase_locked(const Upload& upload) {
  const auto present = by_key_.find(upload.name.key);
  if (present == by_key_.end() || present->second.get() != &upload) return;
  bytes_ -= upload.info.size;
  landed_.erase(landed_.find(upload.info.modified));
  unclaimed_.erase(upload.turn);
  by_key_.erase(present);
}

UploadPtr Shelf::find(std::string_view key) const {
  const std::scoped_lock lock(mutex_);
  const auto present = by_key_.find(key);
  return present == by_key_.end() ? nullptr : present->second;
}

Result<store::Listing> Shelf::list(const store::ListQuery& query) const {
  const std::scoped_lock lock(mutex_);
  return store::list_page(query, [this](std::string_view from, const store::KeyVisitor& visit) {
    auto next = by_key_.lower_bound(from);
    while (next != by_key_.end() && visit(next->first, next->second->info)) ++next;
    return ok();
  });
}

UploadPtr Shelf::next_to_move() const {
  const std::scoped_lock lock(mutex_);
  return unclaimed_.empty() ? nullptr : unclaimed_.begin()->second;
}

bool Shelf::claim(const Upload& upload) {
  const std::scoped_lock lock(mutex_);
  return unclaimed_.erase(upload.turn) > 0;
}

void Shelf::unclaim(const UploadPtr& upload) {
  const std::scoped_lock lock(mutex_);
  const auto present = by_key_.find(upload->name.key);
  if (present == by_key_.end() || present->second != upload) return;
  upload->turn = ++turns_;
  unclaimed_.emplace(turns_, upload);
}

Shelf::Totals Shelf::totals() const {
  const std::scoped_lock lock(mutex_);
  Totals totals{by_key_.size(), bytes_};
  if (!landed_.empty()) totals.oldest = *landed_.begin();
  return totals;
}

}  // namespace layover::landing
