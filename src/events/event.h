#pragma once

#include <string>
#include <string_view>

#include "store/object_store.h"

namespace layover::events {

// An upload's arrival. It refers to what its maker holds.
struct ObjectCreated {
  std::string_view region;
  const store::ObjectName& name;
  const store::ObjectInfo& info;  // Has a stamp.
  const store::Origin& origin;
  std::string_view group;
  std::string_view url;
  std::string_view direct_url;
};

// S3's own notification with one record, and in it one more member, "layover".
std::string to_json(const ObjectCreated& event);

}  // namespace layover::events
