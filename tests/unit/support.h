#pragma once

#include <gtest/gtest.h>

#include <atomic>
#include <functional>
#include <random>
#include <stdexcept>

#include "base/clock.h"
#include "base/event_loops.h"
#include "base/file.h"
#include "base/result.h"
#include "base/units.h"
#include "memory/file_body.h"

namespace layover {

// The value of a step that has to succeed. An error ends the test, with its message.
template <class T>
T must(Result<T> result) {
  if (!result) {
    throw std::runtime_error(
        fmt::format("{}: {}", result.error().code.name, result.error().message));
  }
  if constexpr (!std::is_void_v<T>) return *std::move(result);
}

// The error's name, or "ok".
template <class T>
std::string_view outcome(const Result<T>& result) {
  return result ? "ok" : result.error().code.name;
}

// Threads that all tests share.
EventLoops& loops();
memory::DiskAccess disk();

template <class T>
T run(Task<T> task) {
  return loops().run(std::move(task));
}

// As `must`, for a coroutine.
template <class T>
T finish(Async<T> task) {
  return must(run(std::move(task)));
}

// Polls for what another thread brings about. Gives up only to end a test that would hang.
[[nodiscard]] bool eventually(const std::function<bool()>& condition);

std::string read_all(memory::BodyReader& reader);
void overwrite(const Path& path, std::string_view content);

// LAYOVER_TEST_SEED, or a fixed default.
uint64_t test_seed();

// The same draws for the same seed, whichever tests ran before.
class Random {
 public:
  uint64_t below(uint64_t limit) { return engine_() % limit; }
  bool one_in(uint64_t cases) { return below(cases) == 0; }
  std::string bytes(size_t count);
  const auto& pick(const auto& choices) {
    return *std::next(std::begin(choices), static_cast<ptrdiff_t>(below(std::size(choices))));
  }

 private:
  std::mt19937_64 engine_{test_seed()};
};

// Starts at 2027-01-02T07:00:55Z. Threads: any, with one that moves it.
class FakeClock final : public Clock {
 public:
  Time now() const override { return now_; }
  void advance(Duration by) { now_ = now() + by; }

 private:
  std::atomic<Time> now_{Time(1'798'873'255s)};
};

class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  const Path& path() const { return path_; }
  Path operator/(std::string_view name) const { return path_ / name; }

 private:
  Path path_;
};

// While it lives, no file of this process can grow past `bytes`. That includes redirected output,
// so assert after it is gone.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(uint64_t bytes);
  FileSizeLimit(const FileSizeLimit&) = delete;
  FileSizeLimit& operator=(const FileSizeLimit&) = delete;
  ~FileSizeLimit();

 private:
  uint64_t previous_bytes_;
};

}  // namespace layover
