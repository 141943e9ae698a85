#include "support.h"

#include <sys/resource.h>

#include <csignal>
#include <cstring>
#include <fstream>
#include <thread>

#include "base/blocking_pool.h"
#include "base/environment.h"
#include "base/id.h"
#include "base/text.h"
#include "memory/buffer_pool.h"

namespace layover {
namespace {

struct Shared {
  memory::BufferPool buffers{4 * kMiB};
  EventLoops loops{3};
  BlockingPool disk_threads{4};
};

// Its threads end with the last test: after OpenSSL's exit handler, their state in it would leak.
struct SharedEnvironment final : testing::Environment {
  void SetUp() override { instance = std::make_unique<Shared>(); }
  void TearDown() override { instance.reset(); }

  std::unique_ptr<Shared> instance;
};

// GoogleTest owns it.
auto* const kEnvironment =
    static_cast<SharedEnvironment*>(testing::AddGlobalTestEnvironment(new SharedEnvironment));

Shared& shared() {
  return *kEnvironment->instance;
}

uint64_t exchange_file_size_limit(uint64_t bytes) {
  rlimit limit{};
  ENSURE(::getrlimit(RLIMIT_FSIZE, &limit) == 0);
  const uint64_t previous = std::exchange(limit.rlim_cur, bytes);
  ENSURE(::setrlimit(RLIMIT_FSIZE, &limit) == 0);
  return previous;
}

}  // namespace

EventLoops& loops() {
  return shared().loops;
}

memory::DiskAccess disk() {
  return {shared().disk_threads, shared().buffers};
}

bool eventually(const std::function<bool()>& condition) {
  const auto deadline = SteadyClock::now() + 30s;
  while (!condition()) {
    if (SteadyClock::now() > deadline) return false;
    std::this_thread::sleep_for(1ms);
  }
  return true;
}

std::string read_all(memory::BodyReader& reader) {
  return finish(memory::read_to_string(reader));
}

void overwrite(const Path& path, std::string_view content) {
  std::ofstream file(path, std::ios::binary);
  if (!(file << content << std::flush)) throw std::runtime_error("cannot write " + path.string());
}

uint64_t test_seed() {
  const std::string given = environment("LAYOVER_TEST_SEED");
  return given.empty() ? 1 : parse_number<uint64_t>(given).value();
}

std::string Random::bytes(size_t count) {
  std::string bytes(count, '\0');
  for (size_t at = 0; at < count; at += sizeof(uint64_t)) {
    const uint64_t word = engine_();
    std::memcpy(&bytes[at], &word, std::min(sizeof word, count - at));
  }
  return bytes;
}

TempDir::TempDir()
    : path_(std::filesystem::temp_directory_path() / ("layover-test-" + Id::random().hex())) {
  std::filesystem::create_directory(path_);
}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

FileSizeLimit::FileSizeLimit(uint64_t bytes) {
  ENSURE(std::signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
  previous_bytes_ = exchange_file_size_limit(bytes);
}

FileSizeLimit::~FileSizeLimit() {
  exchange_file_size_limit(previous_bytes_);
}

}  // namespace layover
