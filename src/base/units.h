#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "base/result.h"

namespace layover {

inline constexpr uint64_t kKiB = 1024;
inline constexpr uint64_t kMiB = 1024 * kKiB;
inline constexpr uint64_t kGiB = 1024 * kMiB;

// "256MiB", "1.5 GB", "4096". MB is 10^6 and MiB is 2^20; letter case does not matter.
Result<uint64_t> parse_size(std::string_view text);

// "250ms", "30s", "5m", "12h", "4d".
Result<Duration> parse_duration(std::string_view text);

std::string format_size(uint64_t bytes);

}  // namespace layover
