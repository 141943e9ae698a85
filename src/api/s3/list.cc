#include "api/s3/call.h"
#include "base/encoding.h"
#include "base/text.h"

namespace layover::api::s3 {
namespace {

constexpr size_t kLargestPage = 1000;

Result<store::ListQuery> parse_query(const Call& call, bool v2) {
  const net::Fields& query = call.request.query;
  store::ListQuery parsed{call.name.bucket, std::string(query.get("prefix")),
                          std::string(query.get("delimiter")),
                          std::string(query.get(v2 ? "start-after" : "marker"))};
  if (const auto token = query.find("continuation-token"); v2 && token) {
    parsed.after = from_hex(*token).value_or("");
    if (parsed.after.empty()) {
      return fail(kInvalidArgument, "The continuation token provided is incorrect");
    }
  }
  const auto limit = parse_number<uint32_t>(query.find("max-keys").value_or("1000"));
  if (!limit) return fail(kInvalidArgument, "max-keys must be a whole number, 0 or more");
  parsed.limit = std::min<size_t>(*limit, kLargestPage);
  if (query.find("encoding-type").value_or("url") != "url") {
    return fail(kInvalidArgument, "encoding-type must be url");
  }
  if (!is_utf8(parsed.prefix) || !is_utf8(parsed.delimiter) || !is_utf8(parsed.after)) {
    return fail(kInvalidArgument, "the prefix, the delimiter and the marker must be UTF-8 text");
  }
  return parsed;
}

}  // namespace

Async<net::Response> list_objects(Call& call) {
  const net::Fields& parameters = call.request.query;
  const bool v2 = parameters.get("list-type") == "2";
  const store::ListQuery query = CO_TRY(parse_query(call, v2));
  const store::Listing page = CO_TRY(co_await call.services.objects.list(query));

  const bool encoded = parameters.has("encoding-type");
  const auto shown = [encoded](std::string_view key) {
    return encoded ? url_encode(key, UrlStyle::kPath) : std::string(key);
  };
  XmlWriter xml("ListBucketResult", kXmlns);
  // boto3 decodes the prefix of the second version only.
  xml.add("Name", query.bucket)
      .add("Prefix", v2 ? shown(query.prefix) : query.prefix)
      .add("MaxKeys", query.limit);
  if (!query.delimiter.empty()) xml.add("Delimiter", shown(query.delimiter));
  if (encoded) xml.add("EncodingType", "url");
  xml.add("IsTruncated", page.resume_after.has_value());
  if (v2) {
    xml.add("KeyCount", page.entries.size());
    if (const auto after = parameters.find("start-after")) xml.add("StartAfter", shown(*after));
    if (const auto token = parameters.find("continuation-token")) {
      xml.add("ContinuationToken", *token);
    }
    if (page.resume_after) xml.add("NextContinuationToken", to_hex(*page.resume_after));
  } else {
    xml.add("Marker", shown(query.after));
    if (page.resume_after) xml.add("NextMarker", shown(*page.resume_after));
  }
  for (const store::ListEntry& entry : page.entries) {
    if (entry.is_prefix) continue;
    xml.open("Contents")
        .add("Key", shown(entry.key))
        .add("LastModified", iso_date(std::chrono::floor<std::chrono::seconds>(entry.modified)));
    xml.add("ETag", quoted_etag(entry.etag))
        .add("Size", entry.size)
        .add("StorageClass", "STANDARD");
    if (!v2 || parameters.get("fetch-owner") == "true") add_owner(xml);
    xml.close();
  }
  for (const store::ListEntry& entry : page.entries) {
    if (entry.is_prefix) xml.open("CommonPrefixes").add("Prefix", shown(entry.key)).close();
  }
  co_return xml.respond();
}

}  // namespace layover::api::s3
