#pragma once

#include <optional>

#include "aws/credentials.h"
#include "aws/keyring.h"
#include "base/file.h"
#include "base/id.h"

namespace layover::app {

// A node's folder, held against other processes for as long as this lives.
struct DataDir {
  // Makes it, and the node's identity, if they are new.
  static Result<DataDir> open(const Path& path);

  static constexpr std::string_view kKeyFile = "key.env";
  Path key_file() const { return path / kKeyFile; }

  // The key in `key_file`, which is generated if there is none.
  Result<aws::Key> own_key() const;

  Path path;
  File lock;
  Id node_id;
  std::string link_secret;  // Signs the URLs in events, so that they outlive a change of keys.
  Time created;
};

// From LAYOVER_ACCESS_KEY and LAYOVER_SECRET_KEY. Nothing if neither is set.
Result<std::optional<aws::Key>> key_from_environment();

// The key that a command signs with: Layover's variables, else AWS's, else the data folder's key.
Result<aws::Credentials> client_credentials(const Path& data_dir);

}  // namespace layover::app
