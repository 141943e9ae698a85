#include "api/admin/admin_api.h"

#include <boost/json/serialize.hpp>

#include "api/admin/status.h"
#include "api/reporting.h"
#include "base/log.h"
#include "base/text.h"

namespace layover::api::admin {
namespace {

namespace json = boost::json;

constexpr ErrorCode kNoSuchCall{"NoSuchCall", Fault::kMissing};
constexpr ErrorCode kWrongMethod{"MethodNotAllowed", Fault::kNotAllowed};

using Action = Async<json::object> (*)(const Observed& node, const net::Fields& query);

Async<json::object> status(const Observed& node, const net::Fields& /*query*/) {
  return status_document(node);
}

Async<json::object> trace(const Observed& node, const net::Fields& query) {
  store::ObjectName name{std::string(query.get("bucket")), std::string(query.get("key"))};
  if (name.key.empty() || !is_utf8(name.key)) {
    co_return fail(kInvalidArgument, "give a key, in UTF-8");
  }
  if (name.bucket.empty()) {
    const std::vector<landing::BucketStatus> buckets = node.landing.status();
    if (buckets.size() > 1) {
      co_return fail(kInvalidArgument, "there are several buckets, so name one with --bucket");
    }
    name.bucket = buckets.front().name;
  }
  co_return co_await trace_document(node, std::move(name));
}

template <bool kPaused>
Async<json::object> set_pause(const Observed& node, const net::Fields& query) {
  const std::string_view what = query.get("what");
  if (what != "uploads" && what != "gc") {
    co_return fail(kInvalidArgument, "what can be paused is uploads or gc");
  }
  CO_TRY(co_await node.landing.set_pause(
      what == "gc" ? &landing::Pauses::expiry : &landing::Pauses::uploads, kPaused));
  co_return json::object{{what, kPaused ? "paused" : "running"}};
}

Async<json::object> drain(const Observed& node, const net::Fields& /*query*/) {
  CO_TRY(co_await node.landing.set_pause(&landing::Pauses::uploads, true));
  CO_TRY(co_await node.landing.empty_ram());
  size_t pending = 0;
  for (const landing::BucketStatus& bucket : node.landing.status()) {
    for (const landing::TargetStatus& target : bucket.targets) pending += target.events.pending;
  }
  co_return json::object{{"events_pending", pending}};
}

Async<json::object> resend(const Observed& node, const net::Fields& /*query*/) {
  const size_t resent = co_await node.landing.resend();
  co_return json::object{{"resent", resent}};
}

struct Call {
  std::string_view name;
  std::string_view method;
  Action run;
};

constexpr auto kCalls = std::to_array<Call>({
    {"status", "GET", status},
    {"trace", "GET", trace},
    {"pause", "POST", set_pause<true>},
    {"resume", "POST", set_pause<false>},
    {"drain", "POST", drain},
    {"resend", "POST", resend},
});

}  // namespace

Task<net::Response> AdminApi::handle(const net::Request& request) {
  const std::string_view call = std::string_view(request.path).substr(kPrefix.size());
  std::optional<net::Response> response;
  if (request.method == "GET" || request.method == "HEAD") response = answer_probe(call);
  if (!response) {
    Result<json::object> answer = co_await run(request, call);
    int status = 200;
    if (!answer) {
      const Error error = for_client(answer.error(), new_request_id());
      status = net::http_status(error.code.fault);
      answer = json::object{{"code", error.code.name}, {"message", error.message}};
    }
    response = net::Response::text(status, "application/json", json::serialize(*answer) + "\n");
  }
  response->operation = "Admin";
  co_return std::move(*response);
}

std::optional<net::Response> AdminApi::answer_probe(std::string_view call) const {
  using net::Response;
  if (call == "health") return Response::text(200, "text/plain", "ok\n");
  if (call == "ready") {
    return stopping_ ? Response::text(503, "text/plain", "stopping\n")
                     : Response::text(200, "text/plain", "ready\n");
  }
  if (call == "metrics") {
    return Response::text(200, "text/plain; version=0.0.4", render_metrics(observed_, requests_));
  }
  return std::nullopt;
}

// `handle` keeps both arguments alive.
Async<json::object> AdminApi::run(const net::Request& request, std::string_view call) {
  const auto* found = std::ranges::find(kCalls, call, &Call::name);
  if (found == kCalls.end()) co_return fail(kNoSuchCall, "there is no such call");
  const aws::Caller caller = CO_TRY(verifier_.verify(request, "s3"));
  CO_TRY(caller.check_body(CO_TRY(co_await net::read_all(*request.client, kKiB))));
  // Version 2 would leave the query unsigned.
  if (!caller.signer) {
    co_return fail(kAccessDenied, "sign Layover's own calls with Signature Version 4");
  }
  CO_TRY(caller.key->require(aws::Role::kAdmin));
  if (request.method != found->method) co_return fail(kWrongMethod, "use {}", found->method);
  if (found->method == "POST") {
    log::info({{"call", call},
               {"what", request.query.get("what")},
               {"access_key", caller.key->access_key}},
              "an operator gave an order");
  }
  co_return co_await found->run(observed_, request.query);
}

}  // namespace layover::api::admin
