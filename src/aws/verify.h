#pragma once

#include <functional>
#include <optional>

#include "aws/keyring.h"
#include "aws/sigv4.h"
#include "base/clock.h"
#include "net/handler.h"

// Checks the signature of an incoming request: Version 4 or 2, in a header or presigned.
namespace layover::aws {

inline constexpr ErrorCode kSignatureDoesNotMatch{"SignatureDoesNotMatch", Fault::kDenied};

struct Caller {
  std::shared_ptr<const Key> key;
  std::string signature;
  bool presigned = false;
  std::optional<SignerV4> signer;  // For the chunk signatures that follow `signature`.

  // If set, the signature covers a body whose hash the request did not state. The caller is
  // unproven until this has accepted the body's SHA-256, in hex. It refers to the request.
  std::function<Result<>(std::string_view body_hash)> prove;

  // The x-amz-content-sha256 that was signed, if any.
  std::string stated_hash;

  // For a body that is held whole and is not an S3 payload: checks that the signature covers it.
  Result<> check_body(std::string_view body) const;
};

struct Verifier {
  const Keyring& keys;
  const Clock& clock;

  // Any region is accepted. `bucket_in_host` is the bucket of a virtual-host request.
  Result<Caller> verify(const net::Request& request, std::string_view service,
                        std::string_view bucket_in_host = {}) const;
};

}  // namespace layover::aws
