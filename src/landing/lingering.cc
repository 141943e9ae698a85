#include "landing/lingering.h"

namespace layover::landing {

void Lingering::keep(UploadPtr upload, Time until) {
  const Id slot = slot_of(upload->name);
  forget(slot);
  const std::scoped_lock lock(mutex_);
  evictable_bytes_ += upload->footprint();
  in_ram_by_slot_[slot] = in_ram_.emplace(until, std::move(upload));
}

void Lingering::keep_stored(UploadName upload, Time until) {
  const std::scoped_lock lock(mutex_);
  Id& lingering = stored_by_slot_[slot_of(upload.object)];
  if (std::exchange(lingering, upload.id) != upload.id) stored_.emplace(until, std::move(upload));
}

UploadPtr Lingering::find(const Id& slot) const {
  const std::scoped_lock lock(mutex_);
  const auto entry = in_ram_by_slot_.find(slot);
  return entry == in_ram_by_slot_.end() ? nullptr : entry->second->second;
}

bool Lingering::contains(const Id& slot) const {
  const std::scoped_lock lock(mutex_);
  return in_ram_by_slot_.contains(slot) || stored_by_slot_.contains(slot);
}

bool Lingering::empty() const {
  const std::scoped_lock lock(mutex_);
  return in_ram_.empty() && stored_.empty();
}

void Lingering::forget(const Id& slot) {
  const std::scoped_lock lock(mutex_);
  stored_by_slot_.erase(slot);
  if (const auto entry = in_ram_by_slot_.find(slot); entry != in_ram_by_slot_.end()) {
    drop(entry->second);
  }
}

std::vector<UploadName> Lingering::take_due(Time now, size_t limit) {
  const std::scoped_lock lock(mutex_);
  while (!in_ram_.empty() && in_ram_.begin()->first <= now) drop(in_ram_.begin());
  std::vector<UploadName> due;
  while (!stored_.empty() && stored_.begin()->first <= now && due.size() < limit) {
    const UploadName& upload =
        due.emplace_back(std::move(stored_.extract(stored_.begin()).mapped()));
    const auto entry = stored_by_slot_.find(slot_of(upload.object));
    if (entry != stored_by_slot_.end() && entry->second == upload.id) stored_by_slot_.erase(entry);
  }
  return due;
}

bool Lingering::evict_one() {
  const std::scoped_lock lock(mutex_);
  if (in_ram_.empty()) return false;
  drop(in_ram_.begin());
  return true;
}

void Lingering::drop(InRam::iterator entry) {
  evictable_bytes_ -= entry->second->footprint();
  in_ram_by_slot_.erase(slot_of(entry->second->name));
  in_ram_.erase(entry);
}

}  // namespace layover::landing
