#include "app/machine.h"

#include <linux/magic.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"

namespace layover::app {
namespace {

uint64_t limit_in(const Path& file) {
  return parse_number<uint64_t>(trim(read_file(file).value_or(""))).value_or(UINT64_MAX);
}

uint64_t usable_ram() {
  auto bytes = static_cast<uint64_t>(::sysconf(_SC_PHYS_PAGES)) * ::sysconf(_SC_PAGESIZE);
  bytes = std::min(bytes, limit_in("/sys/fs/cgroup/memory/memory.limit_in_bytes"));
  const std::string membership = read_file("/proc/self/cgroup").value_or("");
  for (const std::string_view line : split(membership, '\n')) {
    if (!line.starts_with("0::/")) continue;
    for (Path group = line.substr(4);; group = group.parent_path()) {
      bytes = std::min(bytes, limit_in("/sys/fs/cgroup" / group / "memory.max"));
      if (!group.has_relative_path()) break;
    }
  }
  return bytes;
}

}  // namespace

Result<uint64_t> memory_limit(const Config& config, const Path& arena) {
  const std::string folder = config.memory_dir;
  if (struct statfs system{};
      ::statfs(folder.c_str(), &system) == 0 && system.f_type != TMPFS_MAGIC) {
    log::warning("{} is not on tmpfs, so the system will write uploads to its disk", folder);
  }
  uint64_t room = TRY(free_space(config.memory_dir));
  if (struct stat held{}; ::stat(arena.c_str(), &held) == 0) room += held.st_blocks * uint64_t{512};
  if (config.memory_limit_bytes == 0) return std::max(kMiB, std::min(usable_ram() / 4, room));
  if (config.memory_limit_bytes > room) {
    log::warning("{} has room for {} only; past that, uploads go to the durable store", folder,
                 format_size(room));
  }
  return config.memory_limit_bytes;
}

size_t connection_room() {
  constexpr rlim_t kOwnFiles = 256;
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &files);
  // Some connections have a file open too.
  return (std::max(files.rlim_cur, 2 * kOwnFiles) - kOwnFiles) / 3 * 2;
}

std::string host_name() {
  std::array<char, 256> name{};
  ::gethostname(name.data(), name.size() - 1);
  return to_lower(name.data());
}

}  // namespace layover::app
