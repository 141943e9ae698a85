#include "aws/profile.h"

#include "base/environment.h"
#include "base/file.h"
#include "base/text.h"

namespace layover::aws {
namespace {

Path shared_file(const char* variable, const char* name) {
  const std::string given = environment(variable);
  return given.empty() ? Path(environment("HOME")) / ".aws" / name : Path(given);
}

// A section is "[name]" or "[profile name]".
Result<> read_section(const Path& path, std::string_view wanted, std::optional<Profile>& profile) {
  const Result<std::string> content = read_text_file(path);
  if (failed_with(content, kNoSuchFile)) return ok();
  if (!content) return Failure(content.error());
  for (bool inside = false; const std::string_view line : split(*content, '\n')) {
    if (line.starts_with('#') || line.starts_with(';')) continue;
    if (line.starts_with('[')) {
      const std::string_view section = trim(cut(line.substr(1), ']').first);
      inside = section == wanted ||
               (section.starts_with("profile ") && trim(section.substr(8)) == wanted);
      if (inside && !profile) profile.emplace();
    } else if (inside && profile) {
      const auto [name, value] = cut(line, '=');
      (*profile)[to_lower(trim(name))] = trim(value);
    }
  }
  return ok();
}

}  // namespace

Result<std::optional<Profile>> read_profile(std::string_view name) {
  std::optional<Profile> profile;
  TRY(read_section(shared_file("AWS_CONFIG_FILE", "config"), name, profile));
  TRY(read_section(shared_file("AWS_SHARED_CREDENTIALS_FILE", "credentials"), name, profile));
  return profile;
}

}  // namespace layover::aws
