#include "base/log.h"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <array>
#include <atomic>
#include <boost/json/serialize.hpp>

#include "base/clock.h"
#include "base/text.h"

namespace layover::log {
namespace {

std::atomic<bool> as_json = false;

// JSON is UTF-8, so other bytes are spelled out.
std::string json_string(std::string_view text) {
  return boost::json::serialize(
      boost::json::string_view(is_utf8(text) ? std::string(text) : fmt::format("{:?}", text)));
}

}  // namespace

void use_json(bool json) {
  as_json = json;
}

void write(Level level, Fields fields, std::string_view message) {
  static const auto logger = [] {
    auto made = spdlog::stderr_logger_mt("layover");
    made->set_pattern("%v");
    return made;
  }();
  constexpr std::array kLevels{"info", "warning", "error"};
  const std::string time = iso_date(system_clock().now());
  const char* name = kLevels.at(std::to_underlying(level));
  std::string line;
  if (as_json) {
    line =
        fmt::format(R"({{"time":"{}","level":"{}","message":{})", time, name, json_string(message));
    for (const auto& [field, value] : fields) {
      line += fmt::format(R"(,"{}":{})", field, json_string(value));
    }
    line += '}';
  } else {
    line = fmt::format("{} {} {}", time, name, message);
    for (const auto& [field, value] : fields) line += fmt::format(" {}={:?}", field, value);
  }
  logger->info(line);
}

}  // namespace layover::log
