#include "app/config.h"

#include <algorithm>

#include "base/text.h"
#include "queue/settings.h"

namespace layover::app {
namespace {

constexpr uint64_t kLeastMemory = 2 * kMiB;

bool is_bucket_name(std::string_view name) {
  return name.size() >= 3 && name.size() <= 63 && is_word(name, "-.") && name == to_lower(name) &&
         is_word(name.substr(0, 1), "") && is_word(name.substr(name.size() - 1), "") &&
         !name.contains("..");
}

BucketConfig read_bucket(SettingsReader table, const std::string& name) {
  if (!is_bucket_name(name)) {
    table.complain("", "a bucket's name is 3 to 63 lower-case letters, digits, hyphens and dots");
  }
  BucketConfig bucket{{name, events::GroupRule::parse(events::GroupRule::kFirstFolder).value()},
                      name};
  std::ranges::replace(bucket.queue, '.', '-');
  bucket.queue += ".fifo";

  landing::Bucket& rules = bucket.rules;
  table.read("group", rules.groups, events::GroupRule::parse);
  table.read_choice("release", rules.release, {"ack", "read", "delete"});
  table.read("spill_after", rules.spill_after);
  table.read("ttl", rules.ttl, 1s);
  table.read("linger", rules.linger);
  table.read_size("max_size", rules.max_object_bytes);
  if (rules.max_object_bytes > 5 * kGiB)
    table.complain("max_size", "S3 allows one upload at most 5GiB");

  table.read("queue", bucket.queue);
  if (bucket.queue.empty()) {
    if (rules.release == landing::Release::kAck)
      table.complain("queue", R"(without a queue, release must be "read" or "delete")");
  } else if (!queue::initial_attributes(bucket.queue, {{"FifoQueue", "true"}})) {
    table.complain(
        "queue",
        "it must be a FIFO queue's name, of letters, digits, hyphens and underscores, and .fifo");
  }
  return bucket;
}

void read_listeners(SettingsReader& root, Config& config) {
  root.read("listen", config.listen, net::Endpoint::parse);
  root.read("public", config.public_listen, net::Endpoint::parse);
  root.read("advertise", config.advertise, net::Endpoint::parse);
  root.read("allow_plain_public", config.allow_plain_public);
  SettingsReader tls = root.table("tls");
  tls.read("cert", config.tls_cert);
  tls.read("key", config.tls_key);

  const auto& open = config.public_listen;
  const bool has_certificate = !config.tls_cert.empty() && !config.tls_key.empty();
  if (!has_certificate && (config.listen.tls || (open && open->tls))) {
    root.complain(config.listen.tls ? "listen" : "public",
                  "https needs --tls-cert and --tls-key, or cert and key under [tls]");
  }
  if (tls.has("cert") && !config.listen.tls && !(open && open->tls)) {
    tls.complain("cert", "no listener would use it; give --listen or --public an https:// URL");
  }
  if (open && !open->tls && !open->is_loopback() && !config.allow_plain_public) {
    root.complain("public",
                  "off loopback it must be https; behind a TLS proxy, set allow_plain_public = "
                  "true in the config file");
  }
}

void read_limits(SettingsReader& root, Config& config) {
  root.read_count("threads", config.threads, 1, 1024);
  SettingsReader memory = root.table("memory");
  memory.read_size("limit", config.memory_limit_bytes, kLeastMemory);
  memory.read("dir", config.memory_dir);
  SettingsReader disk = root.table("disk");
  disk.read_size("spool_limit", config.spool_limit_bytes);
  disk.read_size("min_free", config.min_free_bytes);
  SettingsReader http = root.table("http");
  http.read_count("max_connections", config.http.connections, 1, 10'000'000);
  http.read("handshake_timeout", config.http.handshake, 100ms);
  http.read("header_timeout", config.http.header, 100ms);
  http.read("stall_timeout", config.http.stall, 100ms);
  http.read("idle_timeout", config.http.idle, 100ms);
  http.read("shutdown_grace", config.shutdown_grace);
}

}  // namespace

Result<Config> load_config(const Path& file, Overrides overrides) {
  SettingsReader root = TRY(SettingsReader::open(file, std::move(overrides)));
  Config config;
  root.read("data_dir", config.data_dir);
  root.read("region", config.region);
  if (!is_word(config.region, "-")) root.complain("region", "it must be a name like us-east-1");
  read_listeners(root, config);
  read_limits(root, config);

  SettingsReader buckets = root.table("buckets");
  std::vector<std::string> names = buckets.keys();
  if (names.empty()) names = {"landing"};
  for (const std::string& name : names)
    config.buckets.push_back(read_bucket(buckets.table(name), name));
  TRY(root.finish());
  return config;
}

}  // namespace layover::app
