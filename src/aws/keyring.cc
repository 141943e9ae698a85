#include "aws/keyring.h"

#include "base/text.h"

namespace layover::aws {

Result<> check_key(const Key& key) {
  if (!is_word(key.access_key, "-_.@") || key.access_key.size() > 128) {
    return fail(kInvalidArgument, "an access key is 1 to 128 letters, digits and -_.@");
  }
  if (key.secret_key.empty()) return fail(kInvalidArgument, "the secret key is missing");
  return ok();
}

Keyring::Keyring(const std::vector<Key>& keys) {
  for (const Key& key : keys) keys_.emplace(key.access_key, std::make_shared<const Key>(key));
}

Result<std::shared_ptr<const Key>> Keyring::find(std::string_view access_key) const {
  const auto key = keys_.find(access_key);
  if (key != keys_.end()) return key->second;
  return fail(kInvalidAccessKeyId, "this server has no such access key");
}

}  // namespace layover::aws
