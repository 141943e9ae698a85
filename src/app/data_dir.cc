#include "app/data_dir.h"

#include <fcntl.h>

#include "base/encoding.h"
#include "base/environment.h"
#include "base/text.h"

namespace layover::app {
namespace {

// Of the folder's layout, and of the two files here.
constexpr std::string_view kVersion = "1";

using Assignments = std::map<std::string, std::string, std::less<>>;

// A file's NAME=VALUE lines.
Result<Assignments> read_assignments(const Path& path) {
  const std::string text = TRY(read_text_file(path));
  Assignments values;
  for (std::string_view line : split(text, '\n')) {
    if (line.starts_with("export ")) line.remove_prefix(7);
    values.emplace(cut(line, '='));
  }
  return values;
}

Result<Assignments> read_or_create(const Path& path, std::string_view content) {
  if (failed_with(read_file(path), kNoSuchFile)) TRY(write_file_durably(path, content));
  return read_assignments(path);
}

Result<aws::Key> checked(aws::Key key, std::string_view source) {
  if (const Result<> usable = aws::check_key(key); !usable) {
    return fail(kInvalidArgument, "{}: {}", source, usable.error().message);
  }
  return key;
}

}  // namespace

Result<DataDir> DataDir::open(const Path& path) {
  TRY(make_directory(path));
  File lock = TRY(File::open(path / "lock", O_RDWR | O_CREAT));
  if (!lock.try_lock()) {
    return fail(kInvalidArgument, "another Layover is using the data folder {}", path.string());
  }

  const Path identity = path / "node";
  Assignments values = TRY(read_or_create(
      identity,
      fmt::format("version={}\nid={}\nlink_secret={}\ncreated={}\n", kVersion, Id::random().hex(),
                  to_hex(random_bytes(32)), compact_date(system_clock().now()))));
  if (values["version"] != kVersion) {
    return fail(kInvalidArgument, "{} has format version {:?}, and this Layover reads version {}",
                identity.string(), values["version"], kVersion);
  }
  const auto id = Id::parse(values["id"]);
  const auto created = parse_compact_date(values["created"]);
  if (!id || !created || values["link_secret"].empty()) {
    return fail(kInvalidArgument, "{} is damaged", identity.string());
  }
  return DataDir{std::filesystem::absolute(path).lexically_normal(), std::move(lock), *id,
                 values["link_secret"], *created};
}

Result<aws::Key> DataDir::own_key() const {
  const std::string id = "LAYOVER" + to_upper(to_hex(random_bytes(8))).substr(0, 13);
  Assignments values = TRY(read_or_create(
      key_file(), fmt::format("export AWS_ACCESS_KEY_ID={}\nexport AWS_SECRET_ACCESS_KEY={}\n", id,
                              to_hex(random_bytes(20)))));
  return checked({values["AWS_ACCESS_KEY_ID"], values["AWS_SECRET_ACCESS_KEY"]},
                 key_file().string());
}

Result<std::optional<aws::Key>> key_from_environment() {
  aws::Key key{environment("LAYOVER_ACCESS_KEY"), environment("LAYOVER_SECRET_KEY")};
  if (key.access_key.empty() && key.secret_key.empty()) return std::nullopt;
  return checked(std::move(key), "LAYOVER_ACCESS_KEY and LAYOVER_SECRET_KEY");
}

Result<aws::Credentials> client_credentials(const Path& data_dir) {
  if (const auto key = TRY(key_from_environment())) {
    return aws::Credentials{key->access_key, key->secret_key};
  }
  aws::Credentials given{environment("AWS_ACCESS_KEY_ID"), environment("AWS_SECRET_ACCESS_KEY"),
                         environment("AWS_SESSION_TOKEN")};
  if (!given.access_key.empty() && !given.secret_key.empty()) return given;
  if (auto values = read_assignments(data_dir / DataDir::kKeyFile)) {
    return aws::Credentials{(*values)["AWS_ACCESS_KEY_ID"], (*values)["AWS_SECRET_ACCESS_KEY"]};
  }
  return fail(kInvalidArgument,
              "there is no key: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or "
              "LAYOVER_ACCESS_KEY and LAYOVER_SECRET_KEY");
}

}  // namespace layover::app
