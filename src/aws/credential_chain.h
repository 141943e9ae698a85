#pragma once

#include <memory>

#include "aws/credentials.h"
#include "net/http_client.h"

namespace layover::aws {

inline constexpr ErrorCode kNoCredentials{"NoCredentials", Fault::kDenied};

// Finds credentials where AWS's own tools do, in their order: the environment, a web identity, the
// profile, the container's endpoint, and the instance's metadata (IMDSv2).
//
// They are fetched again 15 minutes before they expire, or halfway if that is later; while that
// fails, the old ones serve until they run out. `region` is STS's. Errors: kNoCredentials.
std::unique_ptr<CredentialSource> default_credentials(net::HttpClient& http, BlockingPool& disk,
                                                      std::string region, const Clock& clock);

// The endpoint of a service such as "sts": the one that AWS_ENDPOINT_URL_STS or AWS_ENDPOINT_URL
// gives, or else AWS's own in `region`.
Result<net::Endpoint> service_endpoint(std::string_view service, std::string_view region);

}  // namespace layover::aws
