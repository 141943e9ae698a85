#include "base/clock.h"

#include <fmt/core.h>

#include <array>
#include <ctime>

namespace layover {
namespace {

class SystemClock final : public Clock {
 public:
  Time now() const override {
    return std::chrono::floor<Duration>(std::chrono::system_clock::now());
  }
};

constexpr const char* kHttpDate = "%a, %d %b %Y %H:%M:%S GMT";
constexpr const char* kCompactDate = "%Y%m%dT%H%M%SZ";

std::string format_time(Time time, const char* format) {
  const time_t seconds = epoch_seconds(time);
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), format, &parts)};
}

std::optional<Time> parse_time(std::string_view text, const char* format) {
  const std::string terminated(text);
  std::tm parts{};
  const char* end = strptime(terminated.c_str(), format, &parts);
  if (end == nullptr || *end != '\0') return std::nullopt;
  const std::chrono::seconds offset(parts.tm_gmtoff);
  return Time(std::chrono::seconds(timegm(&parts)) - offset);
}

}  // namespace

const Clock& system_clock() {
  static const SystemClock clock;
  return clock;
}

std::string http_date(Time time) {
  return format_time(time, kHttpDate);
}

std::string iso_date(Time time) {
  return fmt::format("{}.{:03}Z", format_time(time, "%Y-%m-%dT%H:%M:%S"), epoch_ms(time) % 1000);
}

std::string compact_date(Time time) {
  return format_time(time, kCompactDate);
}

std::optional<Time> parse_http_date(std::string_view text) {
  // The second is how SigV2 clients write it; the last two are HTTP's obsolete forms.
  for (const char* format : {kHttpDate, "%a, %d %b %Y %H:%M:%S %z", "%A, %d-%b-%y %H:%M:%S GMT",
                             "%a %b %e %H:%M:%S %Y"}) {
    if (const auto time = parse_time(text, format)) return time;
  }
  return std::nullopt;
}

std::optional<Time> parse_iso_date(std::string_view text) {
  const size_t dot = std::min(text.find('.'), text.size());
  const size_t zone = std::min(text.find_first_not_of(".0123456789", dot), text.size());
  return parse_time(std::string(text.substr(0, dot)).append(text.substr(zone)),
                    "%Y-%m-%dT%H:%M:%S%z");
}

std::optional<Time> parse_compact_date(std::string_view text) {
  return text.size() == 16 ? parse_time(text, kCompactDate) : std::nullopt;
}

}  // namespace layover
