#include "events/event.h"

#include <boost/json/serialize.hpp>

#include "base/encoding.h"

namespace layover::events {
namespace {

std::string json_string(std::string_view text) {
  return boost::json::serialize(boost::json::string_view(text));
}

}  // namespace

std::string to_json(const ObjectCreated& event) {
  const store::Stamp& stamp = event.info.stamp.value();
  return fmt::format(
      R"({{"Records":[{{"eventVersion":"2.1","eventSource":"aws:s3","awsRegion":{},"eventTime":"{}",)"
      R"("eventName":"ObjectCreated:Put","userIdentity":{{"principalId":{}}},)"
      R"("requestParameters":{{"sourceIPAddress":{}}},)"
      R"("responseElements":{{"x-amz-request-id":{},"x-amz-id-2":"layover"}},)"
      R"("s3":{{"s3SchemaVersion":"1.0","configurationId":"layover",)"
      R"("bucket":{{"name":{},"ownerIdentity":{{"principalId":"layover"}},"arn":{}}},)"
      R"("object":{{"key":"{}","size":{},"eTag":{},"sequencer":"{:018X}"}}}},)"
      R"("layover":{{"id":"{}","group":{},"url":{},"directUrl":{}}}}}]}})",
      json_string(event.region), iso_date(event.info.modified),
      json_string(event.origin.access_key), json_string(event.origin.address),
      json_string(event.origin.request_id), json_string(event.name.bucket),
      json_string("arn:aws:s3:::" + event.name.bucket),
      url_encode(event.name.key, UrlStyle::kFormPath), event.info.size,
      json_string(event.info.etag), stamp.sequencer, stamp.id.hex(), json_string(event.group),
      json_string(event.url), json_string(event.direct_url));
}

}  // namespace layover::events
