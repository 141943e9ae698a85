#include "aws/verify.h"

#include "aws/verify_versions.h"

namespace layover::aws {
namespace {

constexpr ErrorCode kRequestTimeTooSkewed{"RequestTimeTooSkewed", Fault::kDenied};

}  // namespace

Result<> Caller::check_body(std::string_view body) const {
  if (prove) return prove(sha256_hex(body));
  if (body.empty() || stated_hash == sha256_hex(body)) return ok();
  return fail(kSignatureDoesNotMatch, "the signature does not cover this body");
}

Result<Caller> Verifier::verify(const net::Request& request, std::string_view service,
                                std::string_view bucket_in_host) const {
  const std::string_view header = request.headers.get("authorization");
  const bool v4_query =
      request.query.has("X-Amz-Algorithm") || request.query.has("X-Amz-Signature");
  const bool v2_query = request.query.has("AWSAccessKeyId");
  if (!header.empty() && (v4_query || v2_query)) {
    return fail(kInvalidArgument,
                "sign a request in its Authorization header or in its URL, not both");
  }
  if (v4_query || header.starts_with(kSigV4)) return verify_v4(*this, request, service);
  if ((v2_query || header.starts_with("AWS ")) && service == "s3") {
    return verify_v2(*this, request, bucket_in_host);
  }
  if (header.empty() && !v2_query) return fail(kAccessDenied, "the request is not signed");
  return fail(kInvalidArgument, "this kind of signature is not supported; use {}", kSigV4);
}

Result<> check_skew(std::optional<Time> signed_at, Time now) {
  if (!signed_at) {
    return fail(kAccessDenied, "a signed request needs a valid Date or x-amz-date header");
  }
  if (std::chrono::abs(now - *signed_at) <= 15min) return ok();
  return fail(kRequestTimeTooSkewed, "the request was signed at {}, and the server's time is {}",
              iso_date(*signed_at), iso_date(now));
}

Result<> check_expiry(Time expires, Time now) {
  if (now <= expires) return ok();
  return fail(kAccessDenied,
              "Request has expired: it was good until {}, and the server's time is {}",
              iso_date(expires), iso_date(now));
}

Failure signature_mismatch() {
  return fail(kSignatureDoesNotMatch,
              "the signature does not match; check the secret key, and that the method, the host "
              "and the signed headers (Content-Type too) are as they were signed");
}

}  // namespace layover::aws
