#include "events/event.h"

#include <boost/json/serialize.hpp>

#include "base/encoding.h"

namespace layover::events {
namespace {

std::string json_string(std::string_view text) {
  return boost::json::serialize(boost::json::string_view(text));
}

}  // namespace

std::string to_json(const Event& event) {
  const store::Stamp& stamp = event.info.stamp.value();
  const bool created = event.kind == Kind::kCreated;
  const std::string content = created ? fmt::format(R"("size":{},"eTag":{},)", event.info.size,
                                                    json_string(event.info.etag))
                                      : "";
  const std::string links = created
                                ? fmt::format(R"(,"url":{},"directUrl":{})", json_string(event.url),
                                              json_string(event.direct_url))
                                : "";
  return fmt::format(
      R"({{"Records":[{{"eventVersion":"2.1","eventSource":"aws:s3","awsRegion":{},)"
      R"("eventTime":"{}","eventName":"{}","userIdentity":{{"principalId":{}}},)"
      R"("requestParameters":{{"sourceIPAddress":{}}},)"
      R"("responseElements":{{"x-amz-request-id":{},"x-amz-id-2":"layover"}},)"
      R"("s3":{{"s3SchemaVersion":"1.0","configurationId":"layover",)"
      R"("bucket":{{"name":{},"ownerIdentity":{{"principalId":"layover"}},"arn":{}}},)"
      R"("object":{{"key":"{}",{}"sequencer":"{:018X}"}}}},)"
      R"("layover":{{"id":"{}","group":{}{}}}}}]}})",
      json_string(event.region), iso_date(event.info.modified),
      created ? "ObjectCreated:Put" : "ObjectRemoved:Delete", json_string(event.origin.access_key),
      json_string(event.origin.address), json_string(event.origin.request_id),
      json_string(event.name.bucket), json_string("arn:aws:s3:::" + event.name.bucket),
      url_encode(event.name.key, UrlStyle::kFormPath), content, stamp.sequencer, stamp.id.hex(),
      json_string(event.group), links);
}

Result<> Filter::select(const std::vector<std::string>& event_names) {
  created = removed = false;
  for (std::string_view name : event_names) {
    if (name.starts_with("s3:")) name.remove_prefix(3);
    if (name == "ObjectCreated:*" || name == "ObjectCreated:Put") {
      created = true;
    } else if (name == "ObjectRemoved:*" || name == "ObjectRemoved:Delete") {
      removed = true;
    } else {
      return fail(
          kInvalidArgument,
          "a landing bucket has no event {:?}; there are s3:ObjectCreated:* and s3:ObjectRemoved:*",
          name);
    }
  }
  return ok();
}

}  // namespace layover::events
