#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "store/object_store.h"

namespace layover::events {

// The numbers are stored.
enum class Kind : uint8_t { kCreated = 0, kRemoved = 1 };

// What happened to an object. It refers to what its maker holds.
struct Event {
  Kind kind;
  std::string_view region;
  const store::ObjectName& name;
  const store::ObjectInfo& info;  // Has a stamp. Of a removal, only that and the time.
  const store::Origin& origin;
  std::string_view group;
  std::string_view url;
  std::string_view direct_url;
};

// S3's own notification with one record, and in it one more member, "layover".
std::string to_json(const Event& event);

// Which events a target gets.
struct Filter {
  bool created = true;
  bool removed = false;
  std::string prefix;
  std::string suffix;

  // From names such as "s3:ObjectCreated:*".
  Result<> select(const std::vector<std::string>& event_names);

  bool matches(Kind kind, std::string_view key) const {
    return (kind == Kind::kCreated ? created : removed) && key.starts_with(prefix) &&
           key.ends_with(suffix);
  }
};

}  // namespace layover::events
