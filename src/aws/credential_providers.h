#pragma once

#include "aws/credentials.h"
#include "net/http_client.h"

namespace layover::aws {

struct Grant {
  Credentials credentials;
  std::optional<Time> expires;
  std::string_view source;  // For the log.
};

// What fetching takes. All of it outlives the fetch.
struct ProviderContext {
  net::HttpClient& http;
  BlockingPool& disk;
  std::string region;
  const Clock& clock;
};

// Asks the first source that is set up. One that is set up and fails is an error, and never a
// reason to go on as someone else.
Async<Grant> fetch_credentials(const ProviderContext& context);

}  // namespace layover::aws
