#include "bench/bench.h"

#include <unistd.h>

#include "base/event_loops.h"
#include "base/task_group.h"
#include "bench/crew.h"
#include "bench/process_cpu.h"

namespace layover::bench {
namespace {

// After the cameras stop, what is not consumed after this long without progress is missing.
constexpr auto kDrainSilence = 10s;

// Passes `period`, with a line a second; on a terminal each replaces the one before.
Task<> watch(const Scoreboard& board, std::string_view phase, Duration period) {
  const bool terminal = ::isatty(STDERR_FILENO) != 0;
  const auto began = SteadyClock::now();
  for (Duration passed{}; passed < period;) {
    const uint64_t before = board.consumed_in_all();
    const Duration step = std::min<Duration>(1s, period - passed);
    passed += step;
    co_await sleep_for(began + passed - SteadyClock::now());
    fmt::print(stderr, "{}{} {}/{} s: {} objects/s, {} waiting{}", terminal ? "\r\33[K" : "", phase,
               passed / 1s, period / 1s, (board.consumed_in_all() - before) * 1000 / step.count(),
               board.outstanding(), terminal ? "" : "\n");
  }
  if (terminal) fmt::print(stderr, "\r\33[K");
}

Task<> drain(const Scoreboard& board) {
  auto progressed = SteadyClock::now();
  while (board.outstanding() > 0 && SteadyClock::now() - progressed < kDrainSilence) {
    const uint64_t before = board.consumed_in_all();
    co_await sleep_for(20ms);
    if (board.consumed_in_all() != before) progressed = SteadyClock::now();
  }
}

Async<Report> conduct(const Scenario& scenario, EventLoops& loops, Crew& crew, Scoreboard& board) {
  CO_TRY(process_tree_cpu(scenario.server_pids));
  CO_TRY(co_await crew.check_access());
  TaskGroup cameras;
  TaskGroup workers;
  for (size_t worker = 0; worker < scenario.workers; ++worker) {
    workers.spawn(loops.next(), crew.run_worker(worker));
  }
  for (size_t camera = 0; camera < scenario.cameras; ++camera) {
    cameras.spawn(loops.next(), crew.run_camera(camera));
  }

  co_await watch(board, "warming up", scenario.warmup);
  const auto cpu_before = process_tree_cpu(scenario.server_pids);
  board.start_measuring();
  co_await watch(board, "measuring", scenario.duration);
  const auto cpu_after = process_tree_cpu(scenario.server_pids);
  board.stop_measuring();

  co_await cameras.join();
  co_await drain(board);
  crew.dismiss_workers();
  co_await workers.join();

  Report report = board.report();
  report.object_bytes = scenario.object_bytes;
  if (!scenario.server_pids.empty() && cpu_before && cpu_after && report.objects > 0) {
    const std::chrono::duration<double, std::milli> used = *cpu_after - *cpu_before;
    report.server_cpu_ms_per_object = used.count() / static_cast<double>(report.objects);
  }
  co_return report;
}

}  // namespace

Result<Report> run(const Scenario& scenario) {
  memory::BufferPool buffers(256 * kMiB);
  EventLoops loops(scenario.threads);
  net::HttpClient http(TRY(net::TlsClient::open(scenario.authorities, scenario.tls_groups)),
                       buffers);
  Scoreboard board(scenario.cameras, scenario.backlog);
  Crew crew(scenario, http, buffers, board);
  return loops.run(conduct(scenario, loops, crew, board));
}

}  // namespace layover::bench
