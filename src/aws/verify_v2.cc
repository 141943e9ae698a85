#include <algorithm>

#include "aws/verify_versions.h"
#include "base/encoding.h"
#include "base/text.h"
#include "digest/sha.h"

namespace layover::aws {
namespace {

// The query parameters that a Version 2 signature covers, sorted.
constexpr auto kSignedParameters = std::to_array<std::string_view>({"accelerate",
                                                                    "acl",
                                                                    "analytics",
                                                                    "cors",
                                                                    "delete",
                                                                    "inventory",
                                                                    "lifecycle",
                                                                    "location",
                                                                    "logging",
                                                                    "metrics",
                                                                    "notification",
                                                                    "object-lock",
                                                                    "partNumber",
                                                                    "policy",
                                                                    "replication",
                                                                    "requestPayment",
                                                                    "response-cache-control",
                                                                    "response-content-disposition",
                                                                    "response-content-encoding",
                                                                    "response-content-language",
                                                                    "response-content-type",
                                                                    "response-expires",
                                                                    "restore",
                                                                    "select",
                                                                    "select-type",
                                                                    "tagging",
                                                                    "torrent",
                                                                    "uploadId",
                                                                    "uploads",
                                                                    "versionId",
                                                                    "versioning",
                                                                    "versions",
                                                                    "website"});

// A presigned URL may carry headers in its query.
std::string amz_header_lines(const net::Request& request, bool presigned) {
  std::map<std::string, std::string> values;
  for (const auto& [name, value] : request.headers) {
    if (!name.starts_with("x-amz-")) continue;
    const auto [joined, first] = values.try_emplace(name, value);
    if (!first) joined->second += "," + value;
  }
  for (const auto& [name, value] : request.query) {
    std::string lower = to_lower(name);
    if (presigned && lower.starts_with("x-amz-")) values.try_emplace(std::move(lower), value);
  }
  std::string lines;
  for (const auto& [name, value] : values) lines += fmt::format("{}:{}\n", name, value);
  return lines;
}

std::string signed_query(const net::Fields& query) {
  std::string text;
  for (const std::string_view name : kSignedParameters) {
    const auto value = query.find(name);
    if (!value) continue;
    text.append(text.empty() ? "?" : "&")
        .append(name)
        .append(value->empty() ? "" : "=")
        .append(*value);
  }
  return text;
}

}  // namespace

Result<Caller> verify_v2(const Verifier& verifier, const net::Request& request,
                         std::string_view bucket_in_host) {
  const net::Fields& headers = request.headers;
  const net::Fields& query = request.query;
  const bool presigned = query.has("AWSAccessKeyId");
  const auto [access_key, signature] =
      presigned ? std::pair(query.get("AWSAccessKeyId"), query.get("Signature"))
                : cut(headers.get("authorization").substr(4), ':');
  std::string_view date;
  if (presigned) {
    date = query.get("Expires");
    const auto expires = parse_number<uint64_t>(date);
    if (!expires || *expires >= uint64_t{1} << 40 || signature.empty()) {
      return fail(kAccessDenied, "the presigned URL needs AWSAccessKeyId, Expires and Signature");
    }
    TRY(check_expiry(Time(std::chrono::seconds(*expires)), verifier.clock.now()));
  } else {
    const auto amz_date = headers.find("x-amz-date");
    if (!amz_date) date = headers.get("date");
    TRY(check_skew(parse_http_date(amz_date.value_or(date)), verifier.clock.now()));
  }

  Caller caller{TRY(verifier.keys.find(access_key)), std::string(signature), presigned};
  const auto header = [&](std::string_view name) {
    return headers.find(name).value_or(presigned ? query.get(name) : "");
  };
  const std::string start =
      fmt::format("{}\n{}\n{}\n{}\n{}", request.method, header("content-md5"),
                  header("content-type"), date, amz_header_lines(request, presigned));
  const auto matches = [&](std::string_view path) {
    const std::string text = fmt::format("{}{}{}{}{}", start, bucket_in_host.empty() ? "" : "/",
                                         bucket_in_host, path, signed_query(query));
    return secrets_equal(
        to_base64(digest::hmac(digest::Sha::Kind::kSha1, caller.key->secret_key, text)), signature);
  };
  // boto3 signs "/bucket/" and sends "/bucket".
  const bool names_bucket = bucket_in_host.empty() && request.raw_path.rfind('/') == 0;
  if (matches(request.raw_path) || matches(url_encode(request.path, UrlStyle::kPath)) ||
      (names_bucket && matches(request.raw_path + "/"))) {
    return caller;
  }
  return signature_mismatch();
}

}  // namespace layover::aws
