#pragma once

#include <optional>
#include <string>
#include <vector>

#include "aws/credentials.h"
#include "base/file.h"
#include "base/units.h"
#include "net/url.h"

// The load generator: cameras and workers against any S3 endpoint.
namespace layover::bench {

struct Scenario {
  net::Endpoint endpoint;
  net::Endpoint upload_endpoint;
  Path authorities;
  std::string tls_groups;
  aws::Credentials credentials;
  std::string region;
  std::string bucket;
  std::optional<net::Url> queue;  // Without one, cameras hand their keys straight to workers.
  size_t cameras = 0;
  size_t workers = 0;
  size_t backlog = 0;  // Uploads that a camera may be ahead of its worker.
  uint64_t object_bytes = 0;
  Duration warmup{};
  Duration duration{};
  std::vector<int> server_pids;
  size_t threads = 1;
};

struct Percentiles {
  double p50 = 0;
  double p90 = 0;
  double p99 = 0;
  double max = 0;
};

// Rates and latencies are of the measured period; faults are of the whole run.
struct Report {
  uint64_t objects = 0;
  double seconds = 0;
  uint64_t object_bytes = 0;
  Percentiles upload_ms;
  Percentiles download_ms;
  Percentiles end_to_end_ms;
  std::optional<double> server_cpu_ms_per_object;
  uint64_t failed_requests = 0;
  uint64_t repeated = 0;
  uint64_t corrupt = 0;
  uint64_t out_of_order = 0;
  uint64_t missing = 0;
  std::string first_failure;

  bool clean() const {
    return objects > 0 && failed_requests + corrupt + out_of_order + missing == 0;
  }
};

// Blocks until the run is over. Shows its progress on standard error.
Result<Report> run(const Scenario& scenario);

std::string to_text(const Report& report);
std::string to_json(const Report& report);

}  // namespace layover::bench
