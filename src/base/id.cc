#include "base/id.h"

#include <sys/random.h>

#include <algorithm>
#include <span>

#include "base/encoding.h"
#include "base/result.h"
#include "base/text.h"

namespace layover {
namespace {

void fill_random(std::span<char> bytes) {
  ENSURE(getentropy(bytes.data(), bytes.size()) == 0);
}

}  // namespace

Id Id::random() {
  Id id;
  fill_random(id.bytes);
  return id;
}

std::optional<Id> Id::parse(std::string_view hex) {
  Id id;
  const auto bytes = from_hex(hex);
  if (!bytes || bytes->size() != id.bytes.size()) return std::nullopt;
  std::ranges::copy(*bytes, id.bytes.begin());
  return id;
}

std::string Id::hex() const {
  return to_hex(view(bytes));
}

std::string Id::uuid() const {
  std::string text = hex();
  for (const size_t at : {20, 16, 12, 8}) text.insert(at, 1, '-');
  return text;
}

size_t hash_value(const Id& id) {
  return std::hash<std::string_view>{}(view(id.bytes));
}

std::string random_bytes(size_t count) {
  std::string bytes(count, '\0');
  fill_random(bytes);
  return bytes;
}

}  // namespace layover
