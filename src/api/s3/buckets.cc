#include "api/s3/call.h"

namespace layover::api::s3 {
namespace {

constexpr ErrorCode kConfiguredByFile{"InvalidBucketState", Fault::kConflict};
constexpr ErrorCode kNoObjectLock{"ObjectLockConfigurationNotFoundError", Fault::kMissing};

}  // namespace

void add_owner(XmlWriter& xml) {
  xml.open("Owner").add("ID", "layover").add("DisplayName", "layover").close();
}

Async<net::Response> list_buckets(Call& call) {
  XmlWriter xml("ListAllMyBucketsResult", kXmlns);
  add_owner(xml);
  xml.open("Buckets");
  for (const auto& [name, facts] : call.services.buckets) {
    if (!name.starts_with(call.request.query.get("prefix"))) continue;
    xml.open("Bucket").add("Name", name).add("CreationDate", iso_date(facts.created)).close();
  }
  co_return xml.respond();
}

Async<net::Response> create_bucket(Call& call) {
  if (!call.services.buckets.contains(call.name.bucket)) {
    co_return fail(kNotImplemented, "buckets are made in the config file, under [buckets]");
  }
  co_return net::Response{.headers = {{"Location", "/" + call.name.bucket}}};
}

Async<net::Response> head_bucket(Call& call) {
  co_return net::Response{.headers = {{"x-amz-bucket-region", call.services.region}}};
}

Async<net::Response> get_bucket_location(Call& call) {
  const std::string& region = call.services.region;
  co_return XmlWriter("LocationConstraint", kXmlns)
      .text(region == "us-east-1" ? "" : region)
      .respond();
}

Async<net::Response> get_bucket_versioning(Call& /*call*/) {
  co_return XmlWriter("VersioningConfiguration", kXmlns).respond();
}

Async<net::Response> get_object_lock(Call& /*call*/) {
  co_return fail(kNoObjectLock, "the bucket has no object lock");
}

Async<net::Response> reconfigure_bucket(Call& call) {
  co_return fail(kConfiguredByFile,
                 "{} is a landing bucket, which only the config file can change or remove",
                 call.name.bucket);
}

}  // namespace layover::api::s3
