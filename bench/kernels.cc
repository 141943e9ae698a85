// The digest kernels' throughput on one core. The figures mean something only in a release build.

#include <benchmark/benchmark.h>
#include <openssl/evp.h>

#include <array>
#include <string>
#include <vector>

#include "base/units.h"
#include "digest/crc.h"
#include "digest/md5.h"
#include "digest/md5_kernel.h"

namespace layover::digest {
namespace {

constexpr size_t kSegmentBytes = 4 * kMiB;

void md5_openssl(benchmark::State& state) {
  const std::string segment(kSegmentBytes, 'a');
  std::array<uint8_t, EVP_MAX_MD_SIZE> hash{};
  for ([[maybe_unused]] auto round : state) {
    EVP_Digest(segment.data(), segment.size(), hash.data(), nullptr, EVP_md5(), nullptr);
    benchmark::DoNotOptimize(hash);
  }
  state.SetBytesProcessed(state.iterations() * static_cast<int64_t>(kSegmentBytes));
}

// Each lane has a segment of its own, so that the cache helps no more than it does in the server.
void md5_lanes(benchmark::State& state) {
  const auto count = static_cast<size_t>(state.range(0));
  const std::vector<std::string> segments(count, std::string(kSegmentBytes, 'a'));
  std::vector<Md5State> hashes(count, Md5::kStart);
  std::vector<Md5Lane> lanes(count);
  for (size_t i = 0; i < count; ++i) lanes[i] = {&hashes[i], segments[i].data()};
  for ([[maybe_unused]] auto round : state) {
    md5_compress(lanes, kSegmentBytes / kMd5BlockBytes);
    benchmark::ClobberMemory();
  }
  state.SetBytesProcessed(state.iterations() * static_cast<int64_t>(count * kSegmentBytes));
}

void lane_counts(benchmark::internal::Benchmark* family) {
  for (const int count : {1, 2, 3, 4, 8, 16, 32}) {
    if (static_cast<size_t>(count) <= md5_lane_count()) family->Arg(count);
  }
}

template <auto kCrc>
void crc(benchmark::State& state) {
  const std::string bytes(state.range(0), 'a');
  for ([[maybe_unused]] auto round : state) benchmark::DoNotOptimize(kCrc(bytes, 0));
  state.SetBytesProcessed(state.iterations() * state.range(0));
}

BENCHMARK(md5_openssl)->Unit(benchmark::kMillisecond);
BENCHMARK(md5_lanes)->Apply(lane_counts)->Unit(benchmark::kMillisecond);
BENCHMARK(crc<crc32>)->Arg(kKiB)->Arg(kSegmentBytes);
BENCHMARK(crc<crc32c>)->Arg(kKiB)->Arg(kSegmentBytes);
BENCHMARK(crc<crc64nvme>)->Arg(kKiB)->Arg(kSegmentBytes);

}  // namespace
}  // namespace layover::digest

BENCHMARK_MAIN();
