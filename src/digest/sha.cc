#include "digest/sha.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>

#include <array>

#include "base/result.h"

namespace layover::digest {
namespace {

// OpenSSL 3 looks an algorithm up by name on every one-shot call, which costs more than hashing a
// request. So algorithms are fetched once, and each thread keeps its contexts.
const EVP_MD* algorithm(Sha::Kind kind) {
  static const EVP_MD* const sha1 = EVP_MD_fetch(nullptr, "SHA1", nullptr);
  static const EVP_MD* const sha256 = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  return kind == Sha::Kind::kSha1 ? sha1 : sha256;
}

using MacContext = std::unique_ptr<EVP_MAC_CTX, decltype(&EVP_MAC_CTX_free)>;

MacContext make_hmac(std::string digest_name) {
  static EVP_MAC* const mac = EVP_MAC_fetch(nullptr, "HMAC", nullptr);
  MacContext context(EVP_MAC_CTX_new(mac), EVP_MAC_CTX_free);
  const std::array settings{
      OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, digest_name.data(), 0),
      OSSL_PARAM_construct_end()};
  ENSURE(context && EVP_MAC_CTX_set_params(context.get(), settings.data()) == 1);
  return context;
}

}  // namespace

Sha::Sha(Kind kind) : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  ENSURE(context_ && EVP_DigestInit_ex2(context_.get(), algorithm(kind), nullptr) == 1);
}

Sha& Sha::update(std::string_view bytes) {
  ENSURE(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()) == 1);
  return *this;
}

std::string Sha::finish() {
  std::array<uint8_t, EVP_MAX_MD_SIZE> digest{};
  unsigned size = 0;
  ENSURE(EVP_DigestFinal_ex(context_.get(), digest.data(), &size) == 1 &&
         EVP_DigestInit_ex2(context_.get(), nullptr, nullptr) == 1);
  return {reinterpret_cast<const char*>(digest.data()), size};
}

std::string sha256(std::string_view bytes) {
  thread_local Sha hash;
  return hash.update(bytes).finish();
}

std::string hmac(Sha::Kind kind, std::string_view key, std::string_view message) {
  thread_local const MacContext with_sha1 = make_hmac("SHA1");
  thread_local const MacContext with_sha256 = make_hmac("SHA256");
  EVP_MAC_CTX* context = (kind == Sha::Kind::kSha1 ? with_sha1 : with_sha256).get();
  ENSURE(!key.empty());  // OpenSSL would take a null key to mean the previous one.
  std::array<uint8_t, EVP_MAX_MD_SIZE> digest{};
  size_t size = 0;
  ENSURE(EVP_MAC_init(context, reinterpret_cast<const uint8_t*>(key.data()), key.size(), nullptr) ==
             1 &&
         EVP_MAC_update(context, reinterpret_cast<const uint8_t*>(message.data()),
                        message.size()) == 1 &&
         EVP_MAC_final(context, digest.data(), &size, digest.size()) == 1);
  return {reinterpret_cast<const char*>(digest.data()), size};
}

Id id_of(std::string_view bytes) {
  Id id;
  sha256(bytes).copy(id.bytes.data(), id.bytes.size());
  return id;
}

}  // namespace layover::digest
