#include "app/bench_command.h"

#include "api/sqs/sqs_api.h"
#include "app/data_dir.h"
#include "app/machine.h"
#include "bench/bench.h"

namespace layover::app {
namespace {

Result<bench::Scenario> make_scenario(const BenchFlags& flags) {
  bench::Scenario scenario;
  scenario.endpoint = TRY(net::Endpoint::parse(flags.endpoint));
  scenario.upload_endpoint = flags.upload_endpoint.empty()
                                 ? scenario.endpoint
                                 : TRY(net::Endpoint::parse(flags.upload_endpoint));
  scenario.authorities = flags.ca_file;
  scenario.tls_groups = flags.tls_groups;
  scenario.credentials = TRY(client_credentials(Config().data_dir));
  scenario.region = flags.region;
  scenario.bucket = flags.bucket;
  if (flags.queue.contains("://")) {
    scenario.queue = TRY(net::Url::parse(flags.queue));
  } else if (!flags.queue.empty()) {
    scenario.queue = {scenario.endpoint, fmt::format("/{}/{}", api::sqs::kAccount, flags.queue)};
  }
  scenario.cameras = flags.cameras;
  scenario.workers = flags.workers > 0 ? flags.workers : flags.cameras;
  scenario.backlog = flags.backlog;
  scenario.object_bytes = TRY(parse_size(flags.size));
  scenario.warmup = TRY(parse_duration(flags.warmup));
  scenario.duration = TRY(parse_duration(flags.duration));
  if (scenario.object_bytes > kGiB || scenario.duration < 100ms) {
    return fail(kInvalidArgument, "--size is at most 1GiB, and --duration at least 100ms");
  }
  scenario.server_pids = flags.server_pids;
  scenario.threads = flags.threads > 0 ? flags.threads : std::max<size_t>(1, usable_cores() / 2);
  return scenario;
}

}  // namespace

Result<bool> run_bench(const BenchFlags& flags) {
  const bench::Scenario scenario = TRY(make_scenario(flags));
  if (const size_t room = connection_room(); scenario.cameras + scenario.workers > room) {
    return fail(kInvalidArgument, "the limit on open files leaves room for {} cameras and workers",
                room);
  }
  const bench::Report report = TRY(bench::run(scenario));
  fmt::print("{}", flags.json ? to_json(report) : to_text(report));
  return report.clean();
}

}  // namespace layover::app
