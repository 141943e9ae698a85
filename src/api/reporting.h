#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace layover::api {

// Sixteen hex digits that name a request in its answer, the log and its event.
std::string new_request_id();

// What a client is told of `error`. The details of the server's own failures go to the log instead.
Error for_client(const Error& error, std::string_view request_id);

}  // namespace layover::api
