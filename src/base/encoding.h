#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Bytes as text and back. Decoders give nothing for malformed input.
namespace layover {

std::string to_hex(std::string_view bytes);
std::optional<std::string> from_hex(std::string_view text);

std::string to_base64(std::string_view bytes);
std::optional<std::string> from_base64(std::string_view text);

// All three leave A-Z a-z 0-9 - _ . ~ as they are.
enum class UrlStyle : uint8_t {
  kComponent,  // A space is %20, a slash %2F.
  kPath,       // Slashes stay.
  kFormPath,   // Slashes stay and a space is '+', as in S3's events and listings.
};

std::string url_encode(std::string_view text, UrlStyle style = UrlStyle::kComponent);
std::optional<std::string> url_decode(std::string_view text);

// As url_decode, and '+' is a space.
std::optional<std::string> form_decode(std::string_view text);

}  // namespace layover
