#include "net/url.h"

#include <boost/asio/ip/address.hpp>
#include <boost/url/parse.hpp>
#include <optional>

#include "base/text.h"

namespace layover::net {
namespace {

uint16_t default_port(bool tls) {
  return tls ? 443 : 80;
}

std::optional<boost::asio::ip::address> as_address(const std::string& host) {
  boost::system::error_code error;
  const auto address = boost::asio::ip::make_address(host, error);
  return error ? std::nullopt : std::optional(address);
}

}  // namespace

Result<Url> Url::parse(std::string_view text) {
  using boost::urls::scheme;
  const auto url = boost::urls::parse_uri(trim(text));
  if (url && url->has_userinfo()) {
    return fail(kInvalidArgument, "a URL must not hold a user name or a password");
  }
  if (!url || (url->scheme_id() != scheme::http && url->scheme_id() != scheme::https) ||
      url->encoded_host().empty()) {
    return fail(kInvalidArgument, "{:?} is not a URL like http://host:9000 or https://host", text);
  }
  const bool tls = url->scheme_id() == scheme::https;
  const auto port = url->has_port() ? parse_number<uint16_t>(url->port()) : default_port(tls);
  if (!port) return fail(kInvalidArgument, "{:?} has no valid port", text);
  std::string target(url->encoded_target());
  if (!target.starts_with('/')) target.insert(0, "/");
  return Url{{tls, to_lower(url->host_address()), *port}, std::move(target)};
}

Result<Endpoint> Endpoint::parse(std::string_view text) {
  Url url = TRY(Url::parse(text));
  if (url.target != "/") return fail(kInvalidArgument, "{:?} must have no path", text);
  return std::move(url.endpoint);
}

std::string Endpoint::authority() const {
  const std::string name = host.contains(':') ? "[" + host + "]" : host;
  return port == default_port(tls) ? name : fmt::format("{}:{}", name, port);
}

std::string Endpoint::url() const {
  return (tls ? "https://" : "http://") + authority();
}

bool Endpoint::is_address() const {
  return as_address(host).has_value();
}

bool Endpoint::is_loopback() const {
  const auto address = as_address(host);
  return address ? address->is_loopback() : host == "localhost";
}

bool Endpoint::is_wildcard() const {
  const auto address = as_address(host);
  return address && address->is_unspecified();
}

}  // namespace layover::net
