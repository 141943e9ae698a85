#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"

namespace layover::net {

// Where a server is.
struct Endpoint {
  bool tls = false;
  std::string host;  // A name or an address, without brackets.
  uint16_t port = 0;

  // "https://host:port", with nothing after it but a slash.
  static Result<Endpoint> parse(std::string_view text);

  // As in a Host header: without the scheme's own port.
  std::string authority() const;
  std::string url() const;

  bool is_address() const;
  bool is_loopback() const;
  bool is_wildcard() const;

  auto operator<=>(const Endpoint&) const = default;
};

struct Url {
  Endpoint endpoint;
  std::string target;  // The path and the query, still encoded.

  static Result<Url> parse(std::string_view text);
};

}  // namespace layover::net
