#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/result.h"

namespace layover::aws {

inline constexpr ErrorCode kInvalidAccessKeyId{"InvalidAccessKeyId", Fault::kDenied};

struct Key {
  std::string access_key;
  std::string secret_key;
};

// Whether clients could sign with it.
Result<> check_key(const Key& key);

// The keys that clients may sign with. Threads: any.
class Keyring {
 public:
  explicit Keyring(const std::vector<Key>& keys);

  Result<std::shared_ptr<const Key>> find(std::string_view access_key) const;

 private:
  std::map<std::string, std::shared_ptr<const Key>, std::less<>> keys_;
};

}  // namespace layover::aws
