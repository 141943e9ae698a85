#pragma once

#include "aws/credentials.h"
#include "base/clock.h"
#include "net/http_client.h"

// Signs outgoing requests with Signature Version 4.
namespace layover::aws {

struct SigningContext {
  const Credentials& credentials;
  std::string_view region;
  std::string_view service;
  Time now;
};

// Adds the headers that sign `request`. Its own headers have lower-case names, and are all signed.
void sign(net::OutgoingRequest& request, const SigningContext& context,
          std::string_view payload_hash);

// Puts the signature in the target's query, so that anyone may send the request for `lifetime`.
void presign(net::OutgoingRequest& request, const SigningContext& context, Duration lifetime);

}  // namespace layover::aws
