#include "api/sqs/batch.h"
#include "base/encoding.h"
#include "base/units.h"
#include "digest/md5.h"

namespace layover::api::sqs {
namespace {

constexpr ErrorCode kBatchTooLong{"BatchRequestTooLong", Fault::kInvalid};

Result<queue::MessageAttributes> parse_attributes(const Parameters& entry,
                                                  std::string_view member) {
  queue::MessageAttributes attributes;
  for (const auto& [name, given] : TRY(entry.object_map(member))) {
    queue::MessageAttribute& attribute = attributes[name];
    attribute.type = TRY(given.text("DataType"));
    attribute.value = attribute.is_binary()
                          ? from_base64(TRY(given.text("BinaryValue"))).value_or("")
                          : TRY(given.text("StringValue"));
  }
  return attributes;
}

// Fills in the digests of `result`.
Result<queue::Outgoing> parse_message(const Call& call, const Parameters& entry,
                                      json::object& result) {
  queue::Outgoing outgoing;
  queue::Message& message = outgoing.message;
  message.body = TRY(entry.text("MessageBody"));
  message.group = TRY(entry.text("MessageGroupId"));
  message.deduplication_id = TRY(entry.text("MessageDeduplicationId"));
  message.attributes = TRY(parse_attributes(entry, "MessageAttributes"));
  message.sender = call.access_key;
  outgoing.delay = TRY(entry.seconds("DelaySeconds", queue::kLongestDelay));

  result["MD5OfMessageBody"] = to_hex(digest::md5(message.body));
  if (!message.attributes.empty()) {
    result["MD5OfMessageAttributes"] = attributes_md5(message.attributes);
  }
  const queue::MessageAttributes system = TRY(parse_attributes(entry, "MessageSystemAttributes"));
  for (const auto& [name, attribute] : system) {
    if (name != "AWSTraceHeader" || attribute.type != "String" || attribute.value.size() > kKiB) {
      return fail(queue::kInvalidParameterValue,
                  "the only system attribute is AWSTraceHeader, a String of up to 1 KiB");
    }
    message.trace_header = attribute.value;
    result["MD5OfMessageSystemAttributes"] = attributes_md5(system);
  }
  return outgoing;
}

Async<EntryResults> send_entries(const Call& call, std::vector<Parameters> entries) {
  const std::string name = CO_TRY(call.queue_name());
  const queue::Settings settings = CO_TRY(call.services.queues.settings(name));
  EntryResults results(entries.size());
  std::vector<queue::Outgoing> batch;
  size_t bytes = 0;
  for (size_t i = 0; i < entries.size(); ++i) {
    const queue::Message& message =
        batch.emplace_back(CO_TRY(parse_message(call, entries[i], *results[i]))).message;
    CO_TRY(check_ids(message, settings));  // In SQS, a missing id fails the whole batch.
    bytes += message.size();
  }
  if (entries.size() > 1 && bytes > kMiB) {
    co_return fail(kBatchTooLong, "a batch's messages may take 1 MiB together");
  }

  const auto sent = CO_TRY(co_await call.services.queues.send(name, std::move(batch)));
  for (size_t i = 0; i < sent.size(); ++i) {
    if (!sent[i]) {
      results[i] = Failure(sent[i].error());
      continue;
    }
    results[i]->emplace("MessageId", sent[i]->id.uuid());
    if (settings.fifo) {
      results[i]->emplace("SequenceNumber", queue::sequence_number(sent[i]->sequence));
    }
  }
  co_return results;
}

}  // namespace

Async<Answer> send_message(const Call& call) {
  return run_single(call, send_entries);
}

Async<Answer> send_message_batch(const Call& call) {
  return run_batch(call, send_entries);
}

}  // namespace layover::api::sqs
