#pragma once

#include "aws/verify.h"

// The parts of Verifier.
namespace layover::aws {

Result<Caller> verify_v4(const Verifier& verifier, const net::Request& request,
                         std::string_view service);
Result<Caller> verify_v2(const Verifier& verifier, const net::Request& request,
                         std::string_view bucket_in_host);

// For a signature in a header: `signed_at` must be within 15 minutes of now.
Result<> check_skew(std::optional<Time> signed_at, Time now);

// For a presigned URL.
Result<> check_expiry(Time expires, Time now);

Failure signature_mismatch();

}  // namespace layover::aws
