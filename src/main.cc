#include <CLI/CLI.hpp>
#include <csignal>

#include "app/bench_command.h"
#include "app/control.h"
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
    {"--log-format", "LAYOVER_LOG_FORMAT", "log_format", "text|json",
     "Of the lines on standard error (default: text)"},
});

void add_setting(CLI::App& command, ConfigSource& source, const SettingFlag& setting) {
  if (const std::string value = environment(setting.variable); !value.empty()) {
    source.overrides[setting.setting] = {value, setting.variable};
  }
  const auto take = [&source, setting](const std::string& value) {
    source.overrides[setting.setting] = {value, setting.flag};
  };
  command.add_option_function<std::string>(setting.flag, take, setting.help)
      ->type_name(setting.kind);
}

void add_config_file(CLI::App& command, ConfigSource& source, const char* help) {
  source.file = environment("LAYOVER_CONFIG");
  command
      .add_option_function<std::string>(
          "--config", [&source](const std::string& file) { source.file = file; }, help)
      ->type_name("FILE");
}

CLI::App* add_serve(CLI::App& app, ConfigSource& source) {
  CLI::App* command = app.add_subcommand("serve", "Run the landing zone on this machine");
  add_config_file(*command, source, "A TOML file; see docs/configuration.md");
  for (const SettingFlag& setting : kServeFlags) add_setting(*command, source, setting);
  command->add_flag("--check")->description(
      "Check the settings, print what they come to, and exit");
  command->footer(
      "Each flag has a variable, such as LAYOVER_DATA_DIR. Flags beat variables, which beat the "
      "file.\n"
      "The key comes from LAYOVER_ACCESS_KEY and LAYOVER_SECRET_KEY, or is generated in the data "
      "folder.");
  return command;
}

void add_controls(CLI::App& app, ConfigSource& source, Control& control) {
  const auto add = [&](const char* name, const char* help) {
    CLI::App* command =
        app.add_subcommand(name, help)->callback([&control, name] { control.call = name; });
    command
        ->add_option("--endpoint", control.endpoint,
                     "The server (default: the config's own listener)")
        ->type_name("URL")
        ->envname("LAYOVER_ENDPOINT");
    add_config_file(*command, source,
                    "The server's config file, for its listener and its data folder");
    add_setting(*command, source, kServeFlags.front());
    command
        ->add_option("--ca-file", control.ca_file, "Trust these certificates, and not the system's")
        ->type_name("FILE");
    command->add_flag("--json", control.json, "Print the answer as JSON");
    command->footer(
        "An admin key comes from LAYOVER_ACCESS_KEY and LAYOVER_SECRET_KEY, else from "
        "AWS_ACCESS_KEY_ID and\nAWS_SECRET_ACCESS_KEY, else from the data folder.");
    return command;
  };
  const auto parameter = [&](CLI::App* command, const char* option, const char* name,
                             const char* help) {
    return command->add_option_function<std::string>(
        option, [&control, name](const std::string& value) { control.query.add(name, value); },
        help);
  };
  add("status", "Show the ledger, the queues, and what costs money");
  CLI::App* trace = add("trace", "Tell what happened to a key's uploads, with times");
  parameter(trace, "key", "key", "The object's key")->required();
  parameter(trace, "--bucket", "bucket", "Needed if there are several")->type_name("NAME");
  for (CLI::App* command :
       {add("pause", "Send uploads straight to the durable store, or stop expiry (gc)"),
        add("resume", "End a pause")}) {
    parameter(command, "what", "what", "uploads or gc")
        ->required()
        ->check(CLI::IsMember({"uploads", "gc"}));
  }
  add("drain", "Pause uploads, and move all that is in RAM to the durable store");
  add("resend", "Send again the events that were set aside");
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
  ConfigSource source;
  Control control;
  BenchFlags bench_flags;
  const CLI::App* serve_command = add_serve(app, source);
  add_controls(app, source, control);
  const CLI::App* bench_command = add_bench(app, bench_flags);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  if (serve_command->parsed()) {
    TRY(serve_command->count("--check") > 0 ? check_config(source) : serve(std::move(source)));
    return 0;
  }
  if (!control.call.empty()) return TRY(run_control(control, source)) ? 0 : 1;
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
