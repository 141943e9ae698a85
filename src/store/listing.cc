#include "store/listing.h"

#include <algorithm>

namespace layover::store {

Result<Listing> list_page(const ListQuery& query, const KeyScan& scan) {
  Listing page;
  if (query.limit == 0) return page;
  std::optional<std::string> from = std::max(query.prefix, query.after);
  const auto add = [&](ListEntry entry) {
    if (entry.key <= query.after) return;
    if (page.entries.size() == query.limit) {
      page.resume_after = page.entries.back().key;
    } else {
      page.entries.push_back(std::move(entry));
    }
  };
  const KeyVisitor visit = [&](std::string_view key, const ObjectInfo& info) {
    if (!key.starts_with(query.prefix)) return false;
    const size_t at = query.delimiter.empty() ? std::string_view::npos
                                              : key.find(query.delimiter, query.prefix.size());
    if (at == std::string_view::npos) {
      add({std::string(key), false, info.size, info.etag, info.modified});
      return !page.resume_after;
    }
    const std::string prefix(key.substr(0, at + query.delimiter.size()));
    add({prefix, true});
    from = prefix + '\xff';  // No UTF-8 text has that byte.
    return false;
  };
  while (from && !page.resume_after) TRY(scan(std::exchange(from, std::nullopt).value(), visit));
  return page;
}

Listing merge(const Listing& upper, const Listing& lower, size_t limit) {
  Listing page{.resume_after = upper.resume_after};
  if (lower.resume_after && (!page.resume_after || lower.resume_after < page.resume_after)) {
    page.resume_after = lower.resume_after;
  }
  std::ranges::set_union(upper.entries, lower.entries, std::back_inserter(page.entries), {},
                         &ListEntry::key, &ListEntry::key);
  // Past the end of either page, that layer's keys are unknown.
  if (page.resume_after) {
    std::erase_if(page.entries,
                  [&](const ListEntry& entry) { return entry.key > page.resume_after; });
  }
  if (page.entries.size() > limit) {
    page.entries.resize(limit);
    page.resume_after = page.entries.back().key;
  }
  return page;
}

}  // namespace layover::store
