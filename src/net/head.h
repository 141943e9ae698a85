#pragma once

#include <optional>
#include <string>

#include "base/units.h"
#include "net/fields.h"
#include "net/source.h"

// The first line and the headers of an HTTP/1.1 message.
namespace layover::net {

inline constexpr size_t kMaxHeadBytes = 32 * kKiB;
inline constexpr ErrorCode kHeadTooLarge{"RequestHeaderSectionTooLarge", Fault::kInvalid};

struct Head {
  std::string method;  // Of a request.
  std::string target;
  int status = 0;  // Of a response.
  Fields headers;
  std::optional<uint64_t> content_length;
  bool chunked = false;
  bool keep_alive = false;
};

// Errors: kHeadTooLarge, kInvalidRequest, and the source's. The caller keeps `input` alive.
Async<Head> read_request_head(Lookahead& input);
Async<Head> read_response_head(Lookahead& input);

std::string request_line(std::string_view method, std::string_view target);
std::string status_line(int status);

// A value that could break out of its line is left out.
void append_headers(std::string& head, const Fields& headers);

}  // namespace layover::net
