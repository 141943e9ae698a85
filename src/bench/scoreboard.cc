#include "bench/scoreboard.h"

#include <algorithm>

namespace layover::bench {
namespace {

Percentiles percentiles_of(std::vector<double>& samples) {
  if (samples.empty()) return {};
  std::ranges::sort(samples);
  const auto at = [&](size_t percent) { return samples[((samples.size() * percent) - 1) / 100]; };
  return {at(50), at(90), at(99), at(100)};
}

}  // namespace

Task<std::optional<Segment>> Scoreboard::next_segment(size_t camera) {
  Camera& state = cameras_[camera];
  std::unique_lock lock(mutex_);
  while (!stopped_ && state.unconsumed.size() >= backlog_) {
    const Latch progress = state.progress = Latch();
    lock.unlock();
    co_await progress.wait();
    lock.lock();
  }
  if (stopped_) co_return std::nullopt;
  state.unconsumed.emplace(state.started, SteadyClock::now());
  co_return Segment{camera, state.started++};
}

void Scoreboard::uploaded(Segment segment, SteadyClock::duration took) {
  const std::scoped_lock lock(mutex_);
  ++cameras_[segment.camera].acknowledged;
  sample(upload_ms_, took);
}

void Scoreboard::downloaded(Segment segment, SteadyClock::duration took, bool intact) {
  const std::scoped_lock lock(mutex_);
  uint64_t& expected = cameras_.at(segment.camera).next_download;
  if (!intact) ++report_.corrupt;
  if (segment.number > expected) ++report_.out_of_order;
  if (segment.number < expected) ++report_.repeated;
  expected = std::max(expected, segment.number + 1);
  sample(download_ms_, took);
}

void Scoreboard::consumed(Segment segment) {
  const std::scoped_lock lock(mutex_);
  Camera& state = cameras_.at(segment.camera);
  const auto began = state.unconsumed.extract(segment.number);
  if (!began) return;
  sample(end_to_end_ms_, SteadyClock::now() - began.mapped());
  ++consumed_in_all_;
  if (measuring_) ++report_.objects;
  state.progress.set();
}

void Scoreboard::request_failed(const Error& error) {
  const std::scoped_lock lock(mutex_);
  if (report_.failed_requests++ == 0) report_.first_failure = error.message;
}

void Scoreboard::start_measuring() {
  const std::scoped_lock lock(mutex_);
  measuring_ = true;
  measuring_since_ = SteadyClock::now();
}

void Scoreboard::stop_measuring() {
  const std::scoped_lock lock(mutex_);
  report_.seconds = std::chrono::duration<double>(SteadyClock::now() - measuring_since_).count();
  measuring_ = false;
  stopped_ = true;
  for (const Camera& camera : cameras_) camera.progress.set();
}

bool Scoreboard::cameras_stopped() const {
  const std::scoped_lock lock(mutex_);
  return stopped_;
}

uint64_t Scoreboard::consumed_in_all() const {
  const std::scoped_lock lock(mutex_);
  return consumed_in_all_;
}

uint64_t Scoreboard::outstanding() const {
  const std::scoped_lock lock(mutex_);
  uint64_t count = 0;
  for (const Camera& camera : cameras_) {
    count += std::distance(camera.unconsumed.begin(),
                           camera.unconsumed.lower_bound(camera.acknowledged));
  }
  return count;
}

Report Scoreboard::report() {
  const uint64_t missing = outstanding();
  const std::scoped_lock lock(mutex_);
  report_.missing = missing;
  report_.upload_ms = percentiles_of(upload_ms_);
  report_.download_ms = percentiles_of(download_ms_);
  report_.end_to_end_ms = percentiles_of(end_to_end_ms_);
  return report_;
}

void Scoreboard::sample(std::vector<double>& samples, SteadyClock::duration took) const {
  if (measuring_) samples.push_back(std::chrono::duration<double, std::milli>(took).count());
}

}  // namespace layover::bench
