#include <algorithm>

#include "aws/verify_versions.h"
#include "base/encoding.h"
#include "base/text.h"

namespace layover::aws {
namespace {

constexpr ErrorCode kHeaderMalformed{"AuthorizationHeaderMalformed", Fault::kInvalid};
constexpr ErrorCode kQueryMalformed{"AuthorizationQueryParametersError", Fault::kInvalid};
constexpr int64_t kLongestExpirySeconds = 604800;
constexpr size_t kMostSignedHeaders = 512;

// What a request says of its own signature.
struct Claim {
  std::string_view credential;
  std::string_view signed_headers;
  std::string_view signature;
  std::string timestamp;
  std::optional<std::string_view> payload_hash;
  bool presigned = false;
};

Result<Claim> claim_in_header(const net::Request& request, Time now) {
  Claim claim;
  for (const auto part : split(request.headers.get("authorization").substr(kSigV4.size()), ',')) {
    const auto [name, value] = cut(part, '=');
    if (name == "Credential") claim.credential = value;
    if (name == "SignedHeaders") claim.signed_headers = value;
    if (name == "Signature") claim.signature = value;
  }
  if (claim.credential.empty() || claim.signed_headers.empty() || claim.signature.empty()) {
    return fail(kHeaderMalformed,
                "the Authorization header needs Credential, SignedHeaders and Signature");
  }
  const auto amz_date = request.headers.find("x-amz-date");
  const auto signed_at =
      amz_date ? parse_compact_date(*amz_date) : parse_http_date(request.headers.get("date"));
  TRY(check_skew(signed_at, now));
  claim.timestamp = amz_date ? std::string(*amz_date) : compact_date(signed_at.value());
  claim.payload_hash = request.headers.find("x-amz-content-sha256");
  return claim;
}

Result<Claim> claim_in_query(const net::Fields& query, Time now) {
  for (const char* name : {"X-Amz-Algorithm", "X-Amz-Credential", "X-Amz-Date", "X-Amz-Expires",
                           "X-Amz-SignedHeaders", "X-Amz-Signature"}) {
    if (query.get(name).empty()) return fail(kQueryMalformed, "the presigned URL lacks {}", name);
  }
  if (query.get("X-Amz-Algorithm") != kSigV4) {
    return fail(kQueryMalformed, "X-Amz-Algorithm must be {}", kSigV4);
  }
  const auto signed_at = parse_compact_date(query.get("X-Amz-Date"));
  if (!signed_at) return fail(kQueryMalformed, "X-Amz-Date must be like 20270102T070055Z");
  const auto seconds = parse_number<int64_t>(query.get("X-Amz-Expires"));
  if (!seconds || *seconds < 0 || *seconds > kLongestExpirySeconds) {
    return fail(kQueryMalformed, "X-Amz-Expires must be 0 to {} seconds", kLongestExpirySeconds);
  }
  if (*signed_at > now + 15min) return fail(kAccessDenied, "Request is not valid yet");
  TRY(check_expiry(*signed_at + std::chrono::seconds(*seconds), now));
  return Claim{query.get("X-Amz-Credential"),
               query.get("X-Amz-SignedHeaders"),
               query.get("X-Amz-Signature"),
               std::string(query.get("X-Amz-Date")),
               query.find("X-Amz-Content-Sha256").value_or(kUnsignedPayload),
               true};
}

Result<> check_coverage(const net::Fields& headers, std::string_view signed_headers) {
  const auto names = split(signed_headers, ';');
  if (names.size() > kMostSignedHeaders ||
      std::ranges::adjacent_find(names, std::greater_equal()) != names.end()) {
    return fail(kAccessDenied, "the signed headers must be sorted, distinct and at most {}",
                kMostSignedHeaders);
  }
  const auto covers = [&](std::string_view name) {
    return std::ranges::binary_search(names, name);
  };
  if (!covers("host")) return fail(kAccessDenied, "the Host header must be signed");
  for (const auto& [name, value] : headers) {
    if (name.starts_with("x-amz-") && name != "x-amz-content-sha256" && !covers(name)) {
      return fail(kAccessDenied, "the header {} is not signed", name);
    }
  }
  return ok();
}

// A TLS proxy in front may add or drop the default port after the client has signed.
std::vector<std::string> host_spellings(std::string_view host) {
  if (host.ends_with(":443") || host.ends_with(":80")) {
    return {std::string(host), std::string(host.substr(0, host.rfind(':')))};
  }
  if (host.contains(':') && !host.ends_with(']')) return {std::string(host)};
  return {std::string(host), fmt::format("{}:443", host), fmt::format("{}:80", host)};
}

// Tries each canonical form that a client may have signed, the likeliest first.
Result<> check_signature(const net::Request& request, const Claim& claim, const SignerV4& signer,
                         std::string_view payload_hash) {
  const std::string_view host = request.headers.get("host");
  CanonicalRequest canonical{request.method,
                             url_encode(request.path, UrlStyle::kPath),
                             canonical_query(request.query),
                             host,
                             request.headers,
                             claim.signed_headers};
  const auto matches = [&] {
    return secrets_equal(signer.sign_request(canonical.text(), payload_hash), claim.signature);
  };
  for (const std::string& spelling : host_spellings(host)) {
    canonical.host = spelling;
    if (matches()) return ok();
  }
  // curl signs the path and the query as they were typed.
  canonical.host = host;
  canonical.path = request.raw_path;
  if (matches()) return ok();
  canonical.query = request.raw_query;
  if (matches()) return ok();
  return signature_mismatch();
}

}  // namespace

Result<Caller> verify_v4(const Verifier& verifier, const net::Request& request,
                         std::string_view service) {
  const Time now = verifier.clock.now();
  const Claim claim =
      TRY(request.headers.get("authorization").empty() ? claim_in_query(request.query, now)
                                                       : claim_in_header(request, now));
  const auto scope = split(claim.credential, '/');
  if (scope.size() != 5 || scope[1] != claim.timestamp.substr(0, 8) || scope[3] != service ||
      scope[4] != "aws4_request") {
    return fail(claim.presigned ? kQueryMalformed : kHeaderMalformed,
                "the credential must be KEY/{}/REGION/{}/aws4_request",
                claim.timestamp.substr(0, 8), service);
  }
  Caller caller{TRY(verifier.keys.find(scope[0])), std::string(claim.signature), claim.presigned};
  TRY(check_coverage(request.headers, claim.signed_headers));
  const SignerV4& signer =
      caller.signer.emplace(caller.key->secret_key, claim.timestamp, scope[2], service);

  if (claim.payload_hash || (!request.chunked && request.content_length.value_or(0) == 0)) {
    TRY(check_signature(request, claim, signer, claim.payload_hash.value_or(kEmptyPayloadHash)));
    caller.stated_hash = claim.payload_hash.value_or("");
    return caller;
  }
  // curl 7 states no hash. It signs an uploaded file as if it were empty, and other data properly.
  if (request.method == "PUT" && check_signature(request, claim, signer, kEmptyPayloadHash)) {
    return caller;
  }
  caller.prove = [&request, claim, signer](std::string_view body_hash) {
    return check_signature(request, claim, signer, body_hash);
  };
  return caller;
}

}  // namespace layover::aws
