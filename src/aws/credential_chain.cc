#include "aws/credential_chain.h"

#include <mutex>

#include "aws/credential_providers.h"
#include "base/environment.h"
#include "base/log.h"

namespace layover::aws {
namespace {

constexpr Duration kRefreshAhead = 15min;
constexpr Duration kRereadAfter = 5min;  // A profile's file may be replaced.
constexpr Duration kPauseAfterFailure = 1s;

class RefreshingCredentials final : public CredentialSource {
 public:
  explicit RefreshingCredentials(ProviderContext context) : context_(std::move(context)) {}

  // One caller fetches. The others wait for it only if there is nothing to go on with.
  Async<Credentials> get() override {
    std::unique_lock lock(mutex_);
    if (!fetching_ && context_.clock.now() >= refresh_at_) {
      const Latch done = fetching_.emplace();
      lock.unlock();
      Result<Grant> fetched = co_await fetch_credentials(context_);
      lock.lock();
      take(std::move(fetched));
      fetching_.reset();
      done.set();
    } else if (fetching_ && !usable()) {
      const Latch done = *fetching_;
      lock.unlock();
      co_await done.wait();
      lock.lock();
    }
    if (grant_ && usable()) co_return grant_->credentials;
    co_return Failure(failure_);
  }

 private:
  bool usable() const {
    return grant_ && grant_->expires.value_or(Time::max()) > context_.clock.now();
  }

  void take(Result<Grant> fetched) {
    const Time now = context_.clock.now();
    if (fetched && fetched->expires.value_or(Time::max()) <= now) {
      fetched = fail(kSlowDown, "those from {} have expired", fetched->source);
    }
    if (!fetched) {
      // An agent that is away for a moment is worth waiting for, unless there never was one.
      const bool passing = fetched.error().code.fault == Fault::kUnavailable || grant_;
      const Error failure{passing ? kSlowDown : kNoCredentials,
                          "no AWS credentials: " + fetched.error().message};
      if (grant_ && failure.message != failure_.message) log::warning("{}", failure.message);
      failure_ = failure;
      refresh_at_ = now + kPauseAfterFailure;
      return;
    }
    if (!grant_) log::info("AWS credentials come from {}", fetched->source);
    const Duration left = fetched->expires.value_or(now) - now;
    refresh_at_ =
        now + (fetched->expires ? std::max(left - kRefreshAhead, left / 2) : kRereadAfter);
    grant_ = std::move(*fetched);
  }

  const ProviderContext context_;
  std::mutex mutex_;
  std::optional<Grant> grant_;
  Error failure_{kSlowDown, "the AWS credentials have expired"};
  Time refresh_at_;
  std::optional<Latch> fetching_;
};

}  // namespace

std::unique_ptr<CredentialSource> default_credentials(net::HttpClient& http, BlockingPool& disk,
                                                      std::string region, const Clock& clock) {
  return std::make_unique<RefreshingCredentials>(
      ProviderContext{http, disk, std::move(region), clock});
}

Result<net::Endpoint> service_endpoint(std::string_view service, std::string_view region) {
  std::string url = environment(("AWS_ENDPOINT_URL_" + to_upper(service)).c_str());
  if (url.empty()) url = environment("AWS_ENDPOINT_URL");
  if (url.empty()) {
    url = fmt::format("https://{}.{}.amazonaws.com{}", service, region,
                      region.starts_with("cn-") ? ".cn" : "");
  }
  return net::Endpoint::parse(url);
}

}  // namespace layover::aws
