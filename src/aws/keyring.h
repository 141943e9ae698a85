#pragma once

#include <map>
#include <memory>
#include <shared_mutex>
#include <string>
#include <vector>

#include "base/result.h"

namespace layover::aws {

inline constexpr ErrorCode kInvalidAccessKeyId{"InvalidAccessKeyId", Fault::kDenied};

enum class Role : uint8_t { kUpload, kConsume, kAdmin };

std::string_view name_of(Role role);

struct Key {
  std::string access_key;
  std::string secret_key;
  Role role = Role::kAdmin;

  // An admin key may do everything. Errors: kAccessDenied.
  Result<> require(Role needed) const;

  bool operator==(const Key&) const = default;
};

// Whether clients could sign with it.
Result<> check_key(const Key& key);

// The keys that clients may sign with. Threads: any.
class Keyring {
 public:
  explicit Keyring(const std::vector<Key>& keys) { replace(keys); }

  // Whether that changed anything. Requests that are under way keep their key.
  bool replace(const std::vector<Key>& keys);

  Result<std::shared_ptr<const Key>> find(std::string_view access_key) const;

 private:
  mutable std::shared_mutex mutex_;
  std::vector<Key> given_;
  std::map<std::string, std::shared_ptr<const Key>, std::less<>> keys_;
};

}  // namespace layover::aws
