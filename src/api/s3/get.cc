#include "api/s3/call.h"
#include "base/encoding.h"
#include "base/text.h"

namespace layover::api::s3 {
namespace {

constexpr ErrorCode kInvalidRange{"InvalidRange", Fault::kRange};

// Nothing if the header is absent or no date, which HTTP says to ignore.
std::optional<bool> modified_since(const store::ObjectInfo& info,
                                   std::optional<std::string_view> header) {
  const auto since = header ? parse_http_date(*header) : std::nullopt;
  return since ? std::optional(epoch_seconds(info.modified) > epoch_seconds(*since)) : std::nullopt;
}

// False if the client's copy is current. In each pair of conditions, the ETag overrides the date.
Result<bool> wants_body(const net::Fields& headers, const store::ObjectInfo& info) {
  if (const auto etags = headers.find("if-match")) {
    TRY(store::Precondition{.etags = std::string(*etags)}.check(&info));
  } else if (modified_since(info, headers.find("if-unmodified-since")).value_or(false)) {
    return fail(store::kPreconditionFailed, "If-Unmodified-Since: the object is newer");
  }
  if (const auto etags = headers.find("if-none-match")) {
    return !store::etag_listed(*etags, info.etag);
  }
  return modified_since(info, headers.find("if-modified-since")).value_or(true);
}

bool range_still_applies(const net::Fields& headers, const store::ObjectInfo& info) {
  const auto validator = headers.find("if-range");
  return !validator || *validator == quoted_etag(info.etag) ||
         *validator == http_date(info.modified);
}

// Overrides are signed in an S3 request, and not in an event's URL.
Result<> add_stored_headers(net::Response& response, store::ObjectInfo& info,
                            const net::Fields& overrides) {
  info.headers.try_emplace("content-type", "binary/octet-stream");
  for (const std::string_view name : store::kContentHeaders) {
    const auto value = overrides.find(fmt::format("response-{}", name));
    if (!value) continue;
    if (!net::is_header_value(*value)) {
      return fail(kInvalidArgument, "response-{} cannot be a header", name);
    }
    info.headers[std::string(name)] = *value;
  }
  for (const auto& [name, value] : info.headers) response.headers.add(name, value);
  return ok();
}

}  // namespace

Async<net::Response> get_object(Call& call) {
  return serve_object(call, std::nullopt);
}

Async<net::Response> serve_object(const Call& call, std::optional<Id> id) {
  const net::Fields& headers = call.headers();
  store::Read read{call.name, id, store::RangeRequest::parse(headers.get("range")),
                   call.request.method == "HEAD"};
  store::Object object = CO_TRY(co_await call.services.objects.get(read));
  if (read.range && !range_still_applies(headers, object.info)) {
    read.range.reset();
    object = CO_TRY(co_await call.services.objects.get(read));
  }

  net::Response response;
  response.headers.add("ETag", quoted_etag(object.info.etag));
  response.headers.add("Last-Modified", http_date(object.info.modified));
  // HTTP evaluates preconditions before the range.
  if (!CO_TRY(wants_body(headers, object.info))) {
    response.status = 304;
    co_return response;
  }
  if (!object.range) {
    response = error_response(
        call, {kInvalidRange, fmt::format("the object has {} bytes", object.info.size)});
    response.headers.add("Content-Range", fmt::format("bytes */{}", object.info.size));
    co_return response;
  }

  CO_TRY(add_stored_headers(response, object.info, id ? net::Fields() : call.request.query));
  response.headers.add("Accept-Ranges", "bytes");
  // An uploaded page must not run as this server's own.
  response.headers.add("Content-Security-Policy", "sandbox");
  if (read.range) {
    response.status = 206;
    response.headers.add("Content-Range", fmt::format("bytes {}-{}/{}", object.range->offset,
                                                      object.range->end() - 1, object.info.size));
  } else if (iequals(headers.get("x-amz-checksum-mode"), "ENABLED")) {
    add_checksum(response, object.info);  // Clients would hold a part against the whole one's.
  }
  response.length = object.range->length;
  response.body = std::move(object.body);
  response.on_delivered = std::move(object.on_delivered);
  co_return response;
}

void add_checksum(net::Response& response, const store::ObjectInfo& info) {
  if (!info.checksum) return;
  response.headers.add(describe(info.checksum->kind).header, to_base64(info.checksum->value));
  response.headers.add("x-amz-checksum-type", "FULL_OBJECT");
}

}  // namespace layover::api::s3
