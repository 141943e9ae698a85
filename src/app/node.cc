#include "app/node.h"

#include "app/machine.h"
#include "base/log.h"
#include "events/embedded_target.h"
#include "store/local_store.h"

namespace layover::app {
namespace {

constexpr size_t kDiskThreads = 16;
constexpr size_t kSecondsBetweenTrims = 10;

// The buffers for bytes on the move come out of the memory limit.
uint64_t buffer_share(const Config& config, uint64_t memory_bytes) {
  return std::min(memory_bytes / 16, config.threads * 16 * kMiB);
}

Path arena_path(const Config& config, const DataDir& data_dir) {
  return config.memory_dir / fmt::format("layover-{}.arena", data_dir.node_id.hex());
}

net::Endpoint reachable(net::Endpoint endpoint) {
  if (endpoint.is_wildcard()) endpoint.host = host_name();
  return endpoint;
}

void report(const Result<>& outcome) {
  if (!outcome) log::error("{}", outcome.error().message);
}

}  // namespace

Result<std::unique_ptr<Node>> Node::open(Config config) {
  DataDir data_dir = TRY(DataDir::open(config.data_dir));
  TRY(make_directory(config.memory_dir));
  const uint64_t memory_bytes = TRY(memory_limit(config, arena_path(config, data_dir)));
  config.http.connections = std::min(config.http.connections, connection_room());
  auto node = std::make_unique<Node>(std::move(config), std::move(data_dir), memory_bytes);
  TRY(node->open_keys());
  TRY(node->open_listeners());
  TRY(node->open_storage());
  TRY(node->open_apis());
  return node;
}

Node::Node(Config config, DataDir data_dir, uint64_t memory_bytes)
    : config_(std::move(config)),
      data_dir_(std::move(data_dir)),
      memory_bytes_(memory_bytes),
      buffers_(buffer_share(config_, memory_bytes)),
      loops_(config_.threads),
      disk_threads_(kDiskThreads),
      md5_lanes_(std::max<size_t>(1, config_.threads / 4)) {}

Result<> Node::open_listeners() {
  if (!config_.tls_cert.empty())
    tls_ = TRY(net::TlsServer::open(config_.tls_cert, config_.tls_key));
  main_server_ =
      TRY(net::Server::bind({config_.listen, tls_.get(), config_.http}, loops_, buffers_));
  if (config_.public_listen) {
    public_server_ = TRY(net::Server::bind({*config_.public_listen, tls_.get(), config_.http, true},
                                           loops_, buffers_));
  }
  return ok();
}

Result<> Node::open_storage() {
  const Clock& clock = system_clock();
  const Path& folder = data_dir_.path;
  const memory::DiskAccess disk{disk_threads_, buffers_};
  // Bodies stop at the floor, and new journal entries at half of it, so that there is always room
  // to record what frees space.
  const auto journal_in = [&](const char* name) {
    return journal::Options{.directory = folder / name,
                            .min_free_bytes = config_.min_free_bytes / 2};
  };

  durable_ = TRY(store::open_local_store({folder / "store", config_.min_free_bytes}, disk));
  upload_journal_ = TRY(journal::Journal::open(journal_in("uploads"), clock, disk_threads_));
  queues_ = TRY(queue::Queues::open(
      journal_in("queues"), clock, disk_threads_,
      [this](std::string token) { return landing_->release(std::move(token)); }));
  std::vector<landing::Bucket> buckets;
  for (const BucketConfig& bucket : config_.buckets) {
    landing::Bucket& rules = buckets.emplace_back(bucket.rules);
    if (bucket.queue.empty()) continue;
    TRY(loops_.run(queues_->pin(bucket.queue)));
    rules.queue =
        targets_.emplace_back(std::make_unique<events::EmbeddedTarget>(*queues_, bucket.queue))
            .get();
  }

  arena_ = TRY(memory::Arena::open(arena_path(config_, data_dir_),
                                   memory_bytes_ - buffer_share(config_, memory_bytes_)));
  spool_ = std::make_unique<memory::Spool>(
      memory::Spool::Options{folder, config_.spool_limit_bytes, config_.min_free_bytes}, disk);
  intake_ = std::make_unique<store::Intake>(*arena_, *spool_, md5_lanes_, disk);
  links_ = std::make_unique<landing::Links>(endpoint().url(), data_dir_.link_secret);
  landing_ = TRY(landing::Landing::open(
      buckets, {*upload_journal_, *arena_, *durable_, *links_, clock, config_.region}));
  return ok();
}

Result<> Node::open_apis() {
  const aws::Verifier verifier{*keys_, system_clock()};
  api::s3::Services s3{*landing_, *intake_, verifier, *links_, {}, config_.region, {"localhost"}};
  for (const BucketConfig& bucket : config_.buckets)
    s3.buckets[bucket.rules.name] = {data_dir_.created, bucket.rules.max_object_bytes};
  for (const net::Endpoint& known : {endpoint(), public_endpoint().value_or(endpoint())}) {
    if (!known.is_address()) s3.domains.push_back(known.host);
  }
  s3_ = std::make_unique<api::s3::S3Api>(std::move(s3));
  sqs_ = std::make_unique<api::sqs::SqsApi>(api::sqs::Services{*queues_, verifier, config_.region});
  admin_ = std::make_unique<api::admin::AdminApi>(
      api::admin::Observed{*landing_, *queues_, *arena_, *spool_, *upload_journal_});
  return ok();
}

Result<> Node::open_keys() {
  const std::optional<aws::Key> given = TRY(key_from_environment());
  key_is_generated_ = !given;
  keys_ = std::make_unique<aws::Keyring>(std::vector{given ? *given : TRY(data_dir_.own_key())});
  return ok();
}

net::Endpoint Node::endpoint() const {
  return config_.advertise.value_or(reachable(main_server_->endpoint()));
}

std::optional<net::Endpoint> Node::public_endpoint() const {
  return public_server_ ? std::optional(reachable(public_server_->endpoint())) : std::nullopt;
}

Result<> Node::run(const Latch& stop, const std::function<void()>& on_ready) {
  TRY(loops_.run(serve(stop, on_ready)));
  return remove_file(arena_->path());
}

// `run` keeps `on_ready` alive.
Async<> Node::serve(Latch stop, const std::function<void()>& on_ready) {
  const Executor executor = co_await asio::this_coro::executor;
  const Latch requests_ended;
  TaskGroup chores;
  chores.spawn(executor, keep_moving(requests_ended));
  chores.spawn(executor, keep_house(requests_ended));

  api::Router router(*s3_, *sqs_, *admin_);
  api::PublicRouter public_router(*s3_, *admin_);
  main_server_->start(router);
  if (public_server_) public_server_->start(public_router);
  on_ready();

  co_await stop.wait();
  log::info("stopping: finishing open requests, then spilling what is in RAM");
  admin_->begin_stopping();
  queues_->stop_waiting();
  TaskGroup closing;
  closing.spawn(executor, main_server_->stop(config_.shutdown_grace));
  if (public_server_) closing.spawn(executor, public_server_->stop(config_.shutdown_grace));
  co_await closing.join();
  requests_ended.set();
  co_await chores.join();
  co_await queues_->stop();
  if (const Result<> drained = co_await landing_->drain(); !drained) {
    co_return fail(kSlowDown, "{}; {} keeps the rest for the next start", drained.error().message,
                   arena_->path().string());
  }
  co_return ok();
}

Task<> Node::keep_moving(Latch stop) {
  do {
    landing_->maintain(loops_.next());
    queues_->maintain(loops_.next());
  } while (!co_await stop.wait_for(100ms));
}

Task<> Node::keep_house(Latch stop) {
  for (size_t seconds = 1; !co_await stop.wait_for(1s); ++seconds) {
    co_await disk_threads_.run([&] {
      report(upload_journal_->reclaim());
      report(queues_->journal().reclaim());
      if (seconds % kSecondsBetweenTrims == 0) arena_->trim();
      const Result<bool> reloaded = tls_ ? tls_->reload() : false;
      if (!reloaded) log::error("keeping the certificate in use: {}", reloaded.error().message);
      if (reloaded.value_or(false))
        log::info("now using the new certificate in {}", config_.tls_cert.string());
      return true;
    });
  }
}

}  // namespace layover::app
