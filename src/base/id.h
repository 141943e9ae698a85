#pragma once

#include <array>
#include <compare>
#include <optional>
#include <string>
#include <string_view>

namespace layover {

// 128 bits that name something: random, or the start of a hash.
struct Id {
  std::array<char, 16> bytes{};

  static Id random();
  static std::optional<Id> parse(std::string_view hex);

  std::string hex() const;
  std::string uuid() const;

  auto operator<=>(const Id&) const = default;
};

size_t hash_value(const Id& id);

// From the system's generator: fit for secrets.
std::string random_bytes(size_t count);

}  // namespace layover
