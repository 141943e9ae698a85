#include "base/log.h"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <array>

namespace layover::log {

void write(Level level, std::string_view message) {
  static const auto logger = [] {
    auto made = spdlog::stderr_logger_mt("layover");
    made->set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l %v", spdlog::pattern_time_type::utc);
    return made;
  }();
  constexpr std::array kLevels{spdlog::level::info, spdlog::level::warn, spdlog::level::err};
  logger->log(kLevels.at(std::to_underlying(level)), message);
}

}  // namespace layover::log
