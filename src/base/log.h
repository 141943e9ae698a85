#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string_view>
#include <utility>

// One line a message, on standard error. Format users' text with {:?}, which quotes and escapes it.
namespace layover::log {

enum class Level : uint8_t { kInfo, kWarning, kError };

void write(Level level, std::string_view message);

template <class... Args>
void info(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::kInfo, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
void warning(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::kWarning, fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
void error(fmt::format_string<Args...> format, Args&&... args) {
  write(Level::kError, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace layover::log
