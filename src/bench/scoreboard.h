#pragma once

#include <map>
#include <mutex>

#include "base/latch.h"
#include "bench/bench.h"
#include "bench/footage.h"

namespace layover::bench {

// Keeps the count, checks each camera's order, and paces cameras to their workers.
//
// Threads: any.
class Scoreboard {
 public:
  Scoreboard(size_t cameras, size_t backlog) : cameras_(cameras), backlog_(backlog) {}

  // Waits until the camera may upload its next segment. Nothing once the cameras are stopped.
  Task<std::optional<Segment>> next_segment(size_t camera);

  void uploaded(Segment segment, SteadyClock::duration took);
  void downloaded(Segment segment, SteadyClock::duration took, bool intact);
  void consumed(Segment segment);
  void request_failed(const Error& error);

  void start_measuring();

  // Also stops the cameras.
  void stop_measuring();

  bool cameras_stopped() const;
  uint64_t consumed_in_all() const;

  // Acknowledged uploads that are not yet consumed.
  uint64_t outstanding() const;

  Report report();

 private:
  struct Camera {
    uint64_t started = 0;
    uint64_t acknowledged = 0;
    uint64_t next_download = 0;
    std::map<uint64_t, SteadyClock::time_point> unconsumed;  // When each began to upload.
    Latch progress;
  };

  void sample(std::vector<double>& samples, SteadyClock::duration took) const;

  mutable std::mutex mutex_;
  std::vector<Camera> cameras_;
  size_t backlog_;
  bool measuring_ = false;
  bool stopped_ = false;
  SteadyClock::time_point measuring_since_;
  uint64_t consumed_in_all_ = 0;
  std::vector<double> upload_ms_;
  std::vector<double> download_ms_;
  std::vector<double> end_to_end_ms_;
  Report report_;
};

}  // namespace layover::bench
