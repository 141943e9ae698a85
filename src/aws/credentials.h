#pragma once

#include <string>

#include "base/task.h"

namespace layover::aws {

struct Credentials {
  std::string access_key;
  std::string secret_key;
  std::string session_token;
};

// Threads: any.
class CredentialSource {
 public:
  virtual ~CredentialSource() = default;

  // Good for at least the next request.
  virtual Async<Credentials> get() = 0;
};

class FixedCredentials final : public CredentialSource {
 public:
  explicit FixedCredentials(Credentials credentials) : credentials_(std::move(credentials)) {}

  Async<Credentials> get() override { co_return credentials_; }

 private:
  Credentials credentials_;
};

}  // namespace layover::aws
