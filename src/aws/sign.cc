#include "aws/sign.h"

#include <fmt/ranges.h>

#include <set>

#include "aws/sigv4.h"
#include "base/encoding.h"
#include "base/text.h"

namespace layover::aws {
namespace {

std::string signed_header_names(const net::Fields& headers) {
  std::set<std::string_view> names{"host"};
  for (const auto& [name, value] : headers) names.insert(name);
  return fmt::format("{}", fmt::join(names, ";"));
}

std::string signature_of(const net::OutgoingRequest& request, const SigningContext& context,
                         const SignerV4& signer, std::string_view payload_hash) {
  const auto [path, query] = cut(request.target, '?');
  const std::string host = request.endpoint.authority();
  const std::string names = signed_header_names(request.headers);
  // S3 signs the path as it is sent; every other service encodes it once more.
  const CanonicalRequest canonical{
      request.method,
      context.service == "s3" ? std::string(path) : url_encode(path, UrlStyle::kPath),
      canonical_query(net::Fields::parse_query(query).value_or(net::Fields())),
      host,
      request.headers,
      names};
  return signer.sign_request(canonical.text(), payload_hash);
}

}  // namespace

void sign(net::OutgoingRequest& request, const SigningContext& context,
          std::string_view payload_hash) {
  const Credentials& key = context.credentials;
  const std::string timestamp = compact_date(context.now);
  const SignerV4 signer(key.secret_key, timestamp, context.region, context.service);
  request.headers.add("x-amz-date", timestamp);
  if (context.service == "s3") request.headers.add("x-amz-content-sha256", payload_hash);
  if (!key.session_token.empty()) request.headers.add("x-amz-security-token", key.session_token);
  request.headers.add(
      "authorization",
      fmt::format("{} Credential={}/{}, SignedHeaders={}, Signature={}", kSigV4, key.access_key,
                  signer.scope(), signed_header_names(request.headers),
                  signature_of(request, context, signer, payload_hash)));
}

void presign(net::OutgoingRequest& request, const SigningContext& context, Duration lifetime) {
  const Credentials& key = context.credentials;
  const std::string timestamp = compact_date(context.now);
  const SignerV4 signer(key.secret_key, timestamp, context.region, context.service);
  net::Fields query{{"X-Amz-Algorithm", std::string(kSigV4)},
                    {"X-Amz-Credential", key.access_key + "/" + signer.scope()},
                    {"X-Amz-Date", timestamp},
                    {"X-Amz-Expires", std::to_string(lifetime / 1s)},
                    {"X-Amz-SignedHeaders", signed_header_names(request.headers)}};
  if (!key.session_token.empty()) query.add("X-Amz-Security-Token", key.session_token);
  request.target += (request.target.contains('?') ? "&" : "?") + query.to_query();
  request.target += "&X-Amz-Signature=" + signature_of(request, context, signer, kUnsignedPayload);
}

}  // namespace layover::aws
