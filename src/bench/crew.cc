#include "bench/crew.h"

#include <boost/json/parse.hpp>

#include "aws/sign.h"
#include "aws/sigv4.h"

namespace layover::bench {

namespace json = boost::json;

Crew::Crew(const Scenario& scenario, net::HttpClient& http, memory::BufferPool& buffers,
           Scoreboard& board)
    : scenario_(scenario),
      http_(http),
      buffers_(buffers),
      board_(board),
      credentials_(scenario.credentials),
      client_(http, credentials_, scenario.region, system_clock()),
      footage_(scenario.object_bytes),
      trays_(scenario.workers) {}

Async<> Crew::check_access() {
  // The bucket may exist already, and a server such as WebDAV has none to make.
  const auto made = co_await send_signed("PUT", "");
  if (failed_with(made, net::kConnectionFailed)) co_return Failure(made.error());
  const auto removed = co_await send_signed("DELETE", footage_.key_of({}));
  if (!removed && !failed_with(removed, aws::kNotFound)) {
    co_return fail(kInvalidArgument, "cannot use the bucket {}: {}", scenario_.bucket,
                   removed.error().message);
  }
  if (!scenario_.queue) co_return ok();
  const auto found = co_await call_queue("GetQueueAttributes", {});
  if (!found) co_return fail(kInvalidArgument, "cannot use the queue: {}", found.error().message);
  co_return ok();
}

Task<> Crew::run_camera(size_t camera) {
  while (const auto segment = co_await board_.next_segment(camera)) {
    if (!co_await upload(*segment)) co_return;
    if (scenario_.queue) continue;
    Tray& tray = trays_[camera % trays_.size()];
    const std::scoped_lock lock(tray.mutex);
    tray.segments.push_back(*segment);
    tray.filled.set();
  }
}

// Like a camera, it tries the same URL until it gets through.
Async<> Crew::upload(Segment segment) {
  net::OutgoingRequest request =
      aws::s3_request(scenario_.upload_endpoint, "PUT", scenario_.bucket, footage_.key_of(segment));
  aws::presign(request, {scenario_.credentials, scenario_.region, "s3", system_clock().now()}, 1h);
  request.body = footage_.reel();
  request.body_range = footage_.range_of(segment);
  request.fresh_connection = true;
  for (const auto began = SteadyClock::now();;) {
    const auto answer = co_await aws::require_success(http_.send(request));
    if (answer) {
      board_.uploaded(segment, SteadyClock::now() - began);
      co_return ok();
    }
    co_await note_failure(answer.error());
    if (board_.cameras_stopped()) co_return Failure(answer.error());
  }
}

Task<> Crew::run_worker(size_t worker) {
  while (!dismissed_) {
    const Result<> worked =
        co_await (scenario_.queue ? work_off_queue() : work_off_tray(trays_[worker]));
    if (!worked) co_await note_failure(worked.error());
  }
}

void Crew::dismiss_workers() {
  dismissed_ = true;
  for (Tray& tray : trays_) {
    const std::scoped_lock lock(tray.mutex);
    tray.filled.set();
  }
}

Async<> Crew::work_off_tray(Tray& tray) {
  std::unique_lock lock(tray.mutex);
  if (tray.segments.empty()) {
    const Latch filled = tray.filled = Latch();
    lock.unlock();
    if (!dismissed_) co_await filled.wait();
    co_return ok();
  }
  const Segment segment = tray.segments.front();
  lock.unlock();
  CO_TRY(co_await consume_by_key(segment));
  board_.consumed(segment);
  lock.lock();
  tray.segments.pop_front();
  co_return ok();
}

Async<> Crew::work_off_queue() {
  const json::object received = CO_TRY(
      co_await call_queue("ReceiveMessage", {{"MaxNumberOfMessages", 10}, {"WaitTimeSeconds", 1}}));
  std::vector<Segment> segments;
  json::array entries;
  for (const json::value& message : aws::list_in(received, "Messages")) {
    // Someone else's message is left alone.
    const auto segment =
        CO_TRY(co_await consume_event(std::string(aws::text_at(message, "/Body"))));
    if (!segment) continue;
    entries.push_back(json::object{{"Id", std::to_string(segments.size())},
                                   {"ReceiptHandle", aws::text_at(message, "/ReceiptHandle")}});
    segments.push_back(*segment);
  }
  if (segments.empty()) co_return ok();
  const json::value deleted =
      CO_TRY(co_await call_queue("DeleteMessageBatch", {{"Entries", std::move(entries)}}));
  if (const auto code = aws::text_at(deleted, "/Failed/0/Code"); !code.empty()) {
    co_return fail(aws::kRefused, "DeleteMessageBatch: {:?}", code);
  }
  for (const Segment segment : segments) board_.consumed(segment);
  co_return ok();
}

Async<std::optional<Segment>> Crew::consume_event(std::string body) {
  json::error_code ignored;
  const json::value event = json::parse(body, ignored);
  const auto segment = footage_.segment_of(aws::text_at(event, "/Records/0/s3/object/key"));
  if (!segment) co_return std::nullopt;
  if (const std::string_view link = aws::text_at(event, "/Records/0/layover/directUrl");
      link.empty()) {
    CO_TRY(co_await consume_by_key(*segment));
  } else {
    net::Url url = CO_TRY(net::Url::parse(link));
    const net::OutgoingRequest request{std::move(url.endpoint), "GET", std::move(url.target)};
    CO_TRY(co_await download(*segment, aws::require_success(http_.send(request))));
  }
  co_return segment;
}

Async<> Crew::consume_by_key(Segment segment) {
  CO_TRY(co_await download(segment, send_signed("GET", footage_.key_of(segment))));
  CO_TRY(co_await send_signed("DELETE", footage_.key_of(segment)));
  co_return ok();
}

Async<> Crew::download(Segment segment, Async<net::IncomingResponse> answer) {
  const auto began = SteadyClock::now();
  const net::IncomingResponse response = CO_TRY(co_await std::move(answer));
  const memory::BufferPool::Buffer buffer = buffers_.borrow();
  std::string_view expected = footage_.bytes_of(segment);
  bool intact = true;
  while (const size_t got = CO_TRY(co_await response.body->read_some(buffer.bytes()))) {
    intact = intact && expected.starts_with({buffer.bytes().data(), got});
    if (intact) expected.remove_prefix(got);
  }
  board_.downloaded(segment, SteadyClock::now() - began, intact && expected.empty());
  co_return ok();
}

Async<net::IncomingResponse> Crew::send_signed(std::string method, std::string_view key) {
  return client_.send(aws::s3_request(scenario_.endpoint, std::move(method), scenario_.bucket, key),
                      "s3", std::string(aws::kEmptyPayloadHash));
}

Async<json::object> Crew::call_queue(std::string action, json::object parameters) {
  const net::Url& queue = scenario_.queue.value();
  parameters["QueueUrl"] = queue.endpoint.url() + queue.target;
  return client_.call_sqs(queue.endpoint, std::move(action), std::move(parameters));
}

Task<> Crew::note_failure(Error error) {
  board_.request_failed(error);
  co_await sleep_for(100ms);
}

}  // namespace layover::bench
