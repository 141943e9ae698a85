#pragma once

#include <optional>
#include <string>
#include <vector>

#include "app/settings_reader.h"
#include "landing/bucket.h"
#include "net/server.h"

namespace layover::app {

struct BucketConfig {
  landing::Bucket rules;
  std::string queue;  // An embedded queue's name. Empty: no events.
};

// Every setting, with its default. docs/configuration.md describes them.
struct Config {
  Path data_dir = "layover-data";
  net::Endpoint listen{false, "127.0.0.1", 9000};
  std::optional<net::Endpoint> public_listen;
  std::optional<net::Endpoint> advertise;
  bool allow_plain_public = false;
  std::string region = "us-east-1";
  size_t threads = usable_cores();

  Path tls_cert;
  Path tls_key;

  uint64_t memory_limit_bytes = 0;  // Zero: worked out from the machine.
  Path memory_dir = "/dev/shm";

  uint64_t spool_limit_bytes = 32 * kGiB;
  uint64_t min_free_bytes = 512 * kMiB;

  net::ServerLimits http;
  Duration shutdown_grace = 20s;

  std::vector<BucketConfig> buckets;
};

// `file` may be empty. An error names the file and the line, or the flag, and the cause.
Result<Config> load_config(const Path& file, Overrides overrides);

}  // namespace layover::app
