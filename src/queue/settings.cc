#include "queue/settings.h"

#include <boost/json/parse.hpp>

#include "base/text.h"
#include "base/units.h"

namespace layover::queue {
namespace {

constexpr size_t kLongestName = 80;

Failure invalid_value(std::string_view name, std::string_view rule) {
  return fail(kInvalidAttributeValue, "Invalid value for the parameter {}: it must be {}", name,
              rule);
}

Result<int64_t> number_in(std::string_view name, std::string_view value, int64_t least,
                          int64_t most) {
  const auto number = parse_number<int64_t>(value);
  if (number && *number >= least && *number <= most) return *number;
  return invalid_value(name, fmt::format("{} to {}", least, most));
}

Result<Duration> seconds_in(std::string_view name, std::string_view value, Duration least,
                            Duration most) {
  return std::chrono::seconds(TRY(number_in(name, value, least / 1s, most / 1s)));
}

// Whether the value is the second of the two.
Result<bool> one_of(std::string_view name, std::string_view value, std::string_view no,
                    std::string_view yes) {
  if (iequals(value, no) || iequals(value, yes)) return iequals(value, yes);
  return invalid_value(name, fmt::format("{} or {}", no, yes));
}

Result<Redrive> parse_redrive(std::string_view text) {
  boost::json::error_code error;
  const boost::json::value policy = boost::json::parse(text, error);
  const auto* arn = policy.find_pointer("/deadLetterTargetArn", error);
  const auto* count = policy.find_pointer("/maxReceiveCount", error);
  if (arn == nullptr || !arn->is_string() || count == nullptr ||
      !(count->is_string() || count->is_int64())) {
    return invalid_value("RedrivePolicy", "JSON with deadLetterTargetArn and maxReceiveCount");
  }
  const std::string_view target = arn->get_string();
  const std::string digits =
      count->is_string() ? std::string(count->get_string()) : std::to_string(count->get_int64());
  return Redrive{std::string(target.substr(target.rfind(':') + 1)),
                 static_cast<uint32_t>(TRY(number_in("maxReceiveCount", digits, 1, 1000)))};
}

Result<> apply(Settings& settings, std::string_view name, std::string_view value) {
  if (name == "VisibilityTimeout") {
    settings.visibility = TRY(seconds_in(name, value, 0s, kLongestVisibility));
  } else if (name == "MessageRetentionPeriod") {
    settings.retention = TRY(seconds_in(name, value, 1min, std::chrono::days(14)));
  } else if (name == "DelaySeconds") {
    settings.delay = TRY(seconds_in(name, value, 0s, kLongestDelay));
  } else if (name == "ReceiveMessageWaitTimeSeconds") {
    settings.wait = TRY(seconds_in(name, value, 0s, kLongestWait));
  } else if (name == "MaximumMessageSize") {
    settings.max_message_bytes = TRY(number_in(name, value, kKiB, kMiB));
  } else if (name == "RedrivePolicy") {
    settings.redrive = TRY(parse_redrive(value));
  } else if (settings.fifo && name == "ContentBasedDeduplication") {
    settings.content_deduplication = TRY(one_of(name, value, "false", "true"));
  } else if (settings.fifo && name == "DeduplicationScope") {
    settings.deduplication_per_group = TRY(one_of(name, value, "queue", "messageGroup"));
  } else if (settings.fifo && name == "FifoThroughputLimit") {
    TRY(one_of(name, value, "perQueue", "perMessageGroupId"));  // Neither is a limit here.
  } else if (name == "Policy" || name == "RedriveAllowPolicy" || name.starts_with("Kms") ||
             (name == "SqsManagedSseEnabled" && !iequals(value, "false"))) {
    return fail(kNotImplemented,
                "Layover has no queue policies and no encryption at rest, so no {}", name);
  } else if (name != "FifoQueue" && name != "SqsManagedSseEnabled") {
    return fail(kInvalidAttributeName, "Unknown Attribute {}.", name);
  }
  return ok();
}

bool is_fifo(const Attributes& attributes) {
  const auto fifo = attributes.find("FifoQueue");
  return fifo != attributes.end() && iequals(fifo->second, "true");
}

}  // namespace

Result<Settings> Settings::parse(const Attributes& attributes) {
  Settings settings{.fifo = is_fifo(attributes)};
  for (const auto& [name, value] : attributes) TRY(apply(settings, name, value));
  return settings;
}

Result<Attributes> initial_attributes(std::string_view name, const Attributes& given) {
  const bool fifo = is_fifo(given);
  const std::string_view stem = name.substr(0, name.size() - (name.ends_with(".fifo") ? 5 : 0));
  if (!is_word(stem, "-_") || name.size() > kLongestName) {
    return fail(kInvalidParameterValue,
                "a queue's name is 1 to {} letters, digits, hyphens and underscores", kLongestName);
  }
  if (fifo != name.ends_with(".fifo")) {
    return fail(kInvalidParameterValue,
                "a FIFO queue needs both FifoQueue=true and a name that ends in .fifo");
  }
  Attributes defaults{{"DelaySeconds", "0"},
                      {"MaximumMessageSize", "1048576"},
                      {"MessageRetentionPeriod", "345600"},
                      {"ReceiveMessageWaitTimeSeconds", "0"},
                      {"SqsManagedSseEnabled", "false"},
                      {"VisibilityTimeout", "30"}};
  if (fifo) {
    defaults.insert({{"ContentBasedDeduplication", "false"},
                     {"DeduplicationScope", "queue"},
                     {"FifoQueue", "true"},
                     {"FifoThroughputLimit", "perQueue"}});
  }
  return changed_attributes(std::move(defaults), given);
}

Result<Attributes> changed_attributes(Attributes present, const Attributes& changes) {
  for (const auto& [name, value] : changes) {
    if (name == "FifoQueue") {
      if (TRY(one_of(name, value, "false", "true")) != is_fifo(present)) {
        return invalid_value(name, "left as it is");
      }
    } else if (value.empty() && (name.ends_with("Policy") || name == "KmsMasterKeyId")) {
      present.erase(name);
    } else {
      present[name] = iequals(value, "true") || iequals(value, "false") ? to_lower(value) : value;
    }
  }
  TRY(Settings::parse(present));
  return present;
}

}  // namespace layover::queue
