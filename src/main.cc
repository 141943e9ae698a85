#include <CLI/CLI.hpp>
#include <csignal>

#include "app/bench_command.h"
#include "app/serve.h"
#include "base/environment.h"

namespace layover::app {
namespace {

// A flag that stands for a setting of the config file.
struct SettingFlag {
  const char* flag;
  const char* variable;
  const char* setting;
  const char* kind;
  const char* help;
};

constexpr auto kServeFlags = std::to_array<SettingFlag>({
    {"--data-dir", "LAYOVER_DATA_DIR", "data_dir", "DIR",
     "Journals, the key and spilled objects (default: layover-data)"},
    {"--listen", "LAYOVER_LISTEN", "listen", "URL",
     "S3, SQS and /_layover/ (default: http://127.0.0.1:9000)"},
    {"--public", "LAYOVER_PUBLIC", "public", "URL", "A second listener, for signed uploads only"},
    {"--advertise", "LAYOVER_ADVERTISE", "advertise", "URL",
     "Where workers reach this server (default: --listen)"},
    {"--tls-cert", "LAYOVER_TLS_CERT", "tls.cert", "FILE",
     "The certificate chain in PEM; read again when it changes"},
    {"--tls-key", "LAYOVER_TLS_KEY", "tls.key", "FILE", "Its private key in PEM"},
    {"--memory", "LAYOVER_MEMORY", "memory.limit", "SIZE",
     "RAM for uploads, such as 8GiB (default: a quarter)"},
    {"--memory-dir", "LAYOVER_MEMORY_DIR", "memory.dir", "DIR",
     "The tmpfs that holds them (default: /dev/shm)"},
});

struct ServeFlags {
  std::string config = environment("LAYOVER_CONFIG");
  Overrides overrides;
};

CLI::App* add_serve(CLI::App& app, ServeFlags& flags) {
  CLI::App* command =
      app.add_subcommand("serve", "Run the landing zone, its queue and its store on this machine");
  command->add_option("--config", flags.config, "A TOML file; see docs/configuration.md")
      ->type_name("FILE");
  for (const SettingFlag& each : kServeFlags) {
    if (const std::string value = environment(each.variable); !value.empty())
      flags.overrides[each.setting] = {value, each.variable};
    const auto take = [&flags, each](const std::string& value) {
      flags.overrides[each.setting] = {value, each.flag};
    };
    command->add_option_function<std::string>(each.flag, take, each.help)->type_name(each.kind);
  }
  command->footer(
      "Each flag has a variable, such as LAYOVER_DATA_DIR. Flags beat variables, which beat the "
      "file.\n"
      "The key comes from LAYOVER_ACCESS_KEY and LAYOVER_SECRET_KEY, or is generated in the data "
      "folder.");
  return command;
}

CLI::App* add_bench(CLI::App& app, BenchFlags& flags) {
  CLI::App* command = app.add_subcommand(
      "bench", "Load any S3 endpoint with cameras and workers, and check every byte");
  const auto option = [&](const char* name, auto& value, const char* kind, const char* help) {
    return command->add_option(name, value, help)->type_name(kind);
  };
  const auto count = [&](const char* name, size_t& value, const char* help) {
    return option(name, value, "N", help)->check(CLI::Range(1, 1'000'000).description(""));
  };
  option("--endpoint", flags.endpoint, "URL", "The S3 endpoint")->capture_default_str();
  option("--upload-endpoint", flags.upload_endpoint, "URL", "Where cameras upload, if elsewhere");
  option("--bucket", flags.bucket, "NAME", "The bucket")->capture_default_str();
  option("--queue", flags.queue, "NAME|URL",
         "Take events from this queue; without it, workers GET and DELETE by key");
  option("--region", flags.region, "NAME", "The region to sign for")->capture_default_str();
  option("--ca-file", flags.ca_file, "FILE", "Trust these certificates, and not the system's");
  option("--tls-groups", flags.tls_groups, "LIST", "The key exchanges to offer")
      ->capture_default_str();
  count("--cameras", flags.cameras, "Uploaders, each on a new connection for every object")
      ->capture_default_str();
  count("--workers", flags.workers, "Downloaders (default: one for each camera)");
  count("--backlog", flags.backlog, "Objects that a camera may have unconsumed")
      ->capture_default_str();
  option("--size", flags.size, "SIZE", "Of each object")->capture_default_str();
  option("--warmup", flags.warmup, "TIME", "Before measuring")->capture_default_str();
  option("--duration", flags.duration, "TIME", "Of measuring")->capture_default_str();
  option("--server-pid", flags.server_pids, "PID",
         "Measure the CPU of this process and its children");
  count("--threads", flags.threads, "For the load itself (default: half the cores)");
  command->add_flag("--json", flags.json, "Print the report as JSON");
  command->footer(
      "The key comes from AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.\n"
      "The exit status is 1 if a request failed, or an object was corrupt, missing or out of "
      "order.");
  return command;
}

Result<int> run(int argc, char** argv) {
  CLI::App app("Layover: an S3-compatible landing zone for objects that live for seconds.",
               "layover");
  app.set_version_flag("--version", "layover " LAYOVER_VERSION);
  app.require_subcommand(0, 1);
  ServeFlags serve_flags;
  BenchFlags bench_flags;
  const CLI::App* serve_command = add_serve(app, serve_flags);
  const CLI::App* bench_command = add_bench(app, bench_flags);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  if (serve_command->parsed()) {
    Config config = TRY(load_config(serve_flags.config, std::move(serve_flags.overrides)));
    TRY(serve(std::move(config)));
    return 0;
  }
  if (bench_command->parsed()) return TRY(run_bench(bench_flags)) ? 0 : 1;
  fmt::print(stderr, "{}", app.help());
  return 2;
}

}  // namespace
}  // namespace layover::app

int main(int argc, char** argv) try {
  std::signal(SIGPIPE, SIG_IGN);
  const layover::Result<int> status = layover::app::run(argc, argv);
  if (!status) fmt::print(stderr, "layover: {}\n", status.error().message);
  return status.value_or(1);
} catch (const std::exception& exception) {
  std::fprintf(stderr, "layover: %s\n", exception.what());
  return 1;
}
