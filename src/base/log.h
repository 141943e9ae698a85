#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <utility>

// One line a message, on standard error: as text, or as a JSON object. Fields are quoted and
// escaped; users' text in the message itself must be formatted with {:?}.
namespace layover::log {

enum class Level : uint8_t { kInfo, kWarning, kError };

using Fields = std::initializer_list<std::pair<std::string_view, std::string_view>>;

void use_json(bool json);

void write(Level level, Fields fields, std::string_view message);

template <Level kLevel>
struct Writer {
  template <class... Args>
  void operator()(Fields fields, fmt::format_string<Args...> format, Args&&... args) const {
    write(kLevel, fields, fmt::format(format, std::forward<Args>(args)...));
  }

  template <class... Args>
  void operator()(fmt::format_string<Args...> format, Args&&... args) const {
    write(kLevel, {}, fmt::format(format, std::forward<Args>(args)...));
  }
};

inline constexpr Writer<Level::kInfo> info;
inline constexpr Writer<Level::kWarning> warning;
inline constexpr Writer<Level::kError> error;

}  // namespace layover::log
