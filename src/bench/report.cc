#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "bench/bench.h"

namespace layover::bench {
namespace {

double rate_of(const Report& report) {
  return static_cast<double>(report.objects) / report.seconds;
}

std::string row(std::string_view name, const Percentiles& ms) {
  return fmt::format("{:<12}{:>9.2f}{:>9.2f}{:>9.2f}{:>9.2f}\n", name, ms.p50, ms.p90, ms.p99,
                     ms.max);
}

boost::json::object as_json(const Percentiles& ms) {
  return {{"p50", ms.p50}, {"p90", ms.p90}, {"p99", ms.p99}, {"max", ms.max}};
}

}  // namespace

std::string to_text(const Report& report) {
  std::string text =
      fmt::format("{} objects of {} in {:.1f} s: {:.1f} objects/s, {}/s\n", report.objects,
                  format_size(report.object_bytes), report.seconds, rate_of(report),
                  format_size(static_cast<uint64_t>(rate_of(report)) * report.object_bytes));
  text += report.server_cpu_ms_per_object
              ? fmt::format("server CPU: {:.3f} ms per object\n", *report.server_cpu_ms_per_object)
              : "server CPU: not measured; give --server-pid\n";
  text += fmt::format("\n{:<12}{:>9}{:>9}{:>9}{:>9}\n", "ms", "p50", "p90", "p99", "max");
  text += row("upload", report.upload_ms) + row("download", report.download_ms) +
          row("end to end", report.end_to_end_ms);
  text += fmt::format(
      "\n{} corrupt, {} out of order, {} missing, {} repeated, {} failed requests\n",
      report.corrupt, report.out_of_order, report.missing, report.repeated, report.failed_requests);
  if (!report.first_failure.empty()) {
    text += fmt::format("first failure: {}\n", report.first_failure);
  }
  return text;
}

std::string to_json(const Report& report) {
  boost::json::object json{{"objects", report.objects},
                           {"seconds", report.seconds},
                           {"objects_per_second", rate_of(report)},
                           {"object_bytes", report.object_bytes},
                           {"upload_ms", as_json(report.upload_ms)},
                           {"download_ms", as_json(report.download_ms)},
                           {"end_to_end_ms", as_json(report.end_to_end_ms)},
                           {"failed_requests", report.failed_requests},
                           {"repeated", report.repeated},
                           {"corrupt", report.corrupt},
                           {"out_of_order", report.out_of_order},
                           {"missing", report.missing}};
  if (report.server_cpu_ms_per_object) {
    json["server_cpu_ms_per_object"] = *report.server_cpu_ms_per_object;
  }
  if (!report.first_failure.empty()) json["first_failure"] = report.first_failure;
  return boost::json::serialize(json) + "\n";
}

}  // namespace layover::bench
