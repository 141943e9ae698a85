#include "aws/keyring.h"

#include <array>
#include <mutex>

#include "base/text.h"

namespace layover::aws {

Result<> check_key(const Key& key) {
  if (!is_word(key.access_key, "-_.@") || key.access_key.size() > 128) {
    return fail(kInvalidArgument, "an access key is 1 to 128 letters, digits and -_.@");
  }
  if (key.secret_key.empty()) return fail(kInvalidArgument, "the secret key is missing");
  return ok();
}

std::string_view name_of(Role role) {
  return std::array{"upload", "consume", "admin"}.at(std::to_underlying(role));
}

Result<> Key::require(Role needed) const {
  if (role == needed || role == Role::kAdmin) return ok();
  return fail(kAccessDenied, "this needs a key with the role {}, and this key's is {}",
              name_of(needed), name_of(role));
}

bool Keyring::replace(const std::vector<Key>& keys) {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(given_, keys) == keys) return false;
  keys_.clear();
  for (const Key& key : keys) keys_.emplace(key.access_key, std::make_shared<const Key>(key));
  return true;
}

Result<std::shared_ptr<const Key>> Keyring::find(std::string_view access_key) const {
  const std::shared_lock lock(mutex_);
  const auto key = keys_.find(access_key);
  if (key != keys_.end()) return key->second;
  return fail(kInvalidAccessKeyId, "this server has no such access key");
}

}  // namespace layover::aws
