#pragma once

#include <atomic>
#include <deque>

#include "aws/client.h"
#include "bench/scoreboard.h"

namespace layover::bench {

// The cameras and the workers of a run. Threads: any.
class Crew {
 public:
  Crew(const Scenario& scenario, net::HttpClient& http, memory::BufferPool& buffers,
       Scoreboard& board);

  // Makes the bucket if it can, and fails early, with the cause, if uploads or the queue do not
  // work.
  Async<> check_access();

  Task<> run_camera(size_t camera);
  Task<> run_worker(size_t worker);
  void dismiss_workers();

 private:
  // The segments that wait for one worker, when there is no queue.
  struct Tray {
    std::mutex mutex;
    std::deque<Segment> segments;
    Latch filled;
  };

  Async<> upload(Segment segment);
  Async<> download(Segment segment, Async<net::IncomingResponse> answer);
  Async<net::IncomingResponse> send_signed(std::string method, std::string_view key);
  Async<> consume_by_key(Segment segment);
  Async<> work_off_tray(Tray& tray);
  Async<> work_off_queue();
  Async<std::optional<Segment>> consume_event(std::string body);
  Async<boost::json::object> call_queue(std::string action, boost::json::object parameters);
  Task<> note_failure(Error error);

  const Scenario& scenario_;
  net::HttpClient& http_;
  memory::BufferPool& buffers_;
  Scoreboard& board_;
  aws::FixedCredentials credentials_;
  aws::Client client_;
  Footage footage_;
  std::vector<Tray> trays_;
  std::atomic<bool> dismissed_ = false;
};

}  // namespace layover::bench
