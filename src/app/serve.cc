#include "app/serve.h"

#include <csignal>
#include <thread>

#include "app/node.h"
#include "base/log.h"
#include "base/text.h"

namespace layover::app {
namespace {

std::string shell_word(std::string_view text) {
  if (is_word(text, "/._-:")) return std::string(text);
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? R"('\'')" : std::string(1, c);
  return word + "'";
}

void print_welcome(const Node& node) {
  const Config& config = node.config();
  const std::string url = node.endpoint().url();
  const std::string key_file = node.data_dir().key_file();
  fmt::print("Layover is ready.\n  endpoint  {}\n", url);
  if (const auto open = node.public_endpoint()) fmt::print("  public    {}\n", open->url());
  fmt::print("  key       {}\n",
             node.key_is_generated() ? key_file : "LAYOVER_ACCESS_KEY and LAYOVER_SECRET_KEY");
  fmt::print("  data      {}\n  memory    {}\n", node.data_dir().path.string(),
             format_size(node.memory_bytes()));
  for (const BucketConfig& bucket : config.buckets) {
    fmt::print("  bucket    {}{}{}\n", bucket.rules.name,
               bucket.queue.empty() ? "" : ", with events on ", bucket.queue);
  }

  const BucketConfig& first = config.buckets.front();
  const auto curl = [&](std::string_view service) {
    return fmt::format(R"(curl --aws-sigv4 aws:amz:{}:{} -u "{}")", config.region, service,
                       node.key_is_generated() ? "$AWS_ACCESS_KEY_ID:$AWS_SECRET_ACCESS_KEY"
                                               : "$LAYOVER_ACCESS_KEY:$LAYOVER_SECRET_KEY");
  };
  const std::string object =
      shell_word(fmt::format("{}/{}/camera-1/hello.txt", url, first.rules.name));
  fmt::print("\nUpload something, read it back, and see its event:\n");
  if (node.key_is_generated()) fmt::print("  . {}\n", shell_word(key_file));
  fmt::print("  echo hello | {} -T - {}\n  {} {}\n", curl("s3"), object, curl("s3"), object);
  if (!first.queue.empty()) {
    fmt::print("  {} -d 'Action=ReceiveMessage&VisibilityTimeout=0' {}\n", curl("sqs"),
               shell_word(fmt::format("{}/{}/{}", url, api::sqs::kAccount, first.queue)));
  }
  std::fflush(stdout);
}

// Blocks the signals in this thread, and so in every thread that it starts, and takes them in one
// of its own.
class StopSignal {
 public:
  StopSignal() {
    sigemptyset(&signals_);
    for (const int signal : {SIGTERM, SIGINT}) sigaddset(&signals_, signal);
    pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
    waiter_ = std::jthread([this](const std::stop_token& done) {
      const timespec pause{.tv_nsec = 100'000'000};
      while (!done.stop_requested()) {
        if (sigtimedwait(&signals_, nullptr, &pause) > 0) received_.set();
      }
    });
  }

  const Latch& received() const { return received_; }

 private:
  sigset_t signals_{};
  Latch received_;
  std::jthread waiter_;
};

}  // namespace

Result<> serve(Config config) {
  std::signal(SIGHUP, SIG_IGN);  // Certificate tools send it, and files are watched anyway.
  const StopSignal stop;
  const auto node = TRY(Node::open(std::move(config)));
  TRY(node->run(stop.received(), [&] { print_welcome(*node); }));
  log::info("stopped");
  return ok();
}

}  // namespace layover::app
