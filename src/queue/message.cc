#include "queue/message.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/codec.h"
#include "base/encoding.h"
#include "base/text.h"
#include "digest/md5.h"

namespace layover::queue {
namespace {

constexpr size_t kMostAttributes = 10;
constexpr size_t kLongestAttributeName = 256;

bool is_attribute_name(std::string_view name) {
  const std::string lower = to_lower(name);
  return is_word(name, "-_.") && name.size() <= kLongestAttributeName && !name.starts_with('.') &&
         !name.ends_with('.') && !name.contains("..") && !lower.starts_with("aws.") &&
         !lower.starts_with("amazon.");
}

bool is_decimal(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() && std::isfinite(number);
}

Result<> check_attribute(std::string_view name, const MessageAttribute& attribute) {
  if (!is_attribute_name(name)) {
    return fail(kInvalidParameterValue, "{:?} is not a legal name for a message attribute", name);
  }
  const std::string_view kind = cut(attribute.type, '.').first;
  if ((kind != "String" && kind != "Number" && kind != "Binary") ||
      attribute.type.size() > kLongestAttributeName || !is_xml_text(attribute.type)) {
    return fail(kInvalidParameterValue,
                "the type of the attribute {} must be String, Number or Binary", name);
  }
  if (attribute.value.empty() || (kind == "String" && !is_xml_text(attribute.value)) ||
      (kind == "Number" && !is_decimal(attribute.value))) {
    return fail(kInvalidParameterValue, "the attribute {} needs a value of its type, {}", name,
                kind);
  }
  return ok();
}

}  // namespace

size_t Message::size() const {
  size_t bytes = body.size();
  for (const auto& [name, attribute] : attributes) {
    bytes += name.size() + attribute.type.size() + attribute.value.size();
  }
  return bytes;
}

bool is_legal_id(std::string_view text) {
  return !text.empty() && text.size() <= 128 &&
         std::ranges::all_of(text, [](char c) { return c > ' ' && c <= '~'; });
}

Result<> check_ids(const Message& message, const Settings& settings) {
  if (settings.fifo && message.group.empty()) {
    return fail(kMissingParameter, "The request must contain the parameter MessageGroupId.");
  }
  if (settings.fifo && message.deduplication_id.empty() && !settings.content_deduplication) {
    return fail(kInvalidParameterValue,
                "give a MessageDeduplicationId, or set ContentBasedDeduplication on the queue");
  }
  if (!settings.fifo && !message.deduplication_id.empty()) {
    return fail(kInvalidParameterValue, "MessageDeduplicationId is for FIFO queues only");
  }
  for (const std::string& id : {message.group, message.deduplication_id}) {
    if (!id.empty() && !is_legal_id(id)) {
      return fail(kInvalidParameterValue,
                  "a group or deduplication id is 1 to 128 letters, digits and punctuation marks");
    }
  }
  return ok();
}

Result<> check_message(const Message& message, const Settings& settings) {
  if (message.body.empty()) {
    return fail(kMissingParameter, "The request must contain the parameter MessageBody.");
  }
  if (message.size() > settings.max_message_bytes) {
    return fail(kInvalidParameterValue, "the message is longer than {} bytes",
                settings.max_message_bytes);
  }
  if (!is_xml_text(message.body)) {
    return fail(kInvalidMessageContents, "the body has a character that SQS does not allow");
  }
  if (message.attributes.size() > kMostAttributes) {
    return fail(kInvalidParameterValue, "a message has at most {} attributes", kMostAttributes);
  }
  for (const auto& [name, attribute] : message.attributes) TRY(check_attribute(name, attribute));
  return check_ids(message, settings);
}

std::string sequence_number(uint64_t sequence) {
  return fmt::format("1{:019}", sequence);
}

std::string attributes_md5(const MessageAttributes& attributes) {
  digest::Md5 hash;
  const auto add = [&](std::string_view field) {
    hash.update(encode(std::byteswap(static_cast<uint32_t>(field.size()))));
    hash.update(field);
  };
  for (const auto& [name, attribute] : attributes) {
    add(name);
    add(attribute.type);
    hash.update(attribute.is_binary() ? "\2" : "\1");
    add(attribute.value);
  }
  return to_hex(hash.finish());
}

}  // namespace layover::queue
