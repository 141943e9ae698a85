#pragma once

#include <openssl/types.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/id.h"

// Digests come back as raw bytes.
namespace layover::digest {

class Sha {
 public:
  enum class Kind : uint8_t { kSha1, kSha256 };

  explicit Sha(Kind kind = Kind::kSha256);

  Sha& update(std::string_view bytes);

  // Also starts a new digest.
  std::string finish();

 private:
  std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context_;
};

std::string sha256(std::string_view bytes);
std::string hmac(Sha::Kind kind, std::string_view key, std::string_view message);

// The first half of the SHA-256.
Id id_of(std::string_view bytes);

}  // namespace layover::digest
