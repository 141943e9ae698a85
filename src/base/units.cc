#include "base/units.h"

#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <span>

#include "base/text.h"

namespace layover {
namespace {

struct Unit {
  std::string_view name;
  double factor;
};

constexpr auto kSizeUnits = std::to_array<Unit>({{"", 1},
                                                 {"B", 1},
                                                 {"kB", 1e3},
                                                 {"MB", 1e6},
                                                 {"GB", 1e9},
                                                 {"TB", 1e12},
                                                 {"KiB", 0x1p10},
                                                 {"MiB", 0x1p20},
                                                 {"GiB", 0x1p30},
                                                 {"TiB", 0x1p40},
                                                 {"Ki", 0x1p10},
                                                 {"Mi", 0x1p20},
                                                 {"Gi", 0x1p30},
                                                 {"Ti", 0x1p40}});

constexpr auto kTimeUnits =
    std::to_array<Unit>({{"ms", 1}, {"s", 1e3}, {"m", 60e3}, {"h", 3600e3}, {"d", 86400e3}});

std::optional<int64_t> parse_quantity(std::string_view text, std::span<const Unit> units) {
  constexpr double kLargest = 0x1p53;  // Exact in a double, and safe to add to a time.
  text = trim(text);
  double number = 0;
  const auto [rest, error] =
      std::from_chars(text.begin(), text.end(), number, std::chars_format::fixed);
  if (error != std::errc()) return std::nullopt;
  for (const Unit& unit : units) {
    const double value = number * unit.factor;
    if (iequals(trim({rest, text.end()}), unit.name) && value >= 0 && value <= kLargest) {
      return std::llround(value);
    }
  }
  return std::nullopt;
}

}  // namespace

Result<uint64_t> parse_size(std::string_view text) {
  if (const auto bytes = parse_quantity(text, kSizeUnits)) return *bytes;
  return fail(kInvalidArgument, "{:?} is not a size; write it like 512MiB, 8GiB or 16MB", text);
}

Result<Duration> parse_duration(std::string_view text) {
  if (const auto ms = parse_quantity(text, kTimeUnits)) return Duration(*ms);
  return fail(kInvalidArgument, "{:?} is not a duration; write it like 500ms, 30s, 5m, 12h or 4d",
              text);
}

std::string format_size(uint64_t bytes) {
  constexpr std::array kNames{"B", "KiB", "MiB", "GiB", "TiB"};
  auto value = static_cast<double>(bytes);
  size_t unit = 0;
  for (; value >= 1024 && unit + 1 < kNames.size(); ++unit) value /= 1024;
  return fmt::format("{:.4g} {}", value, kNames.at(unit));
}

}  // namespace layover
