#include "base/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <system_error>

#include "base/text.h"
#include "base/units.h"

namespace layover {
namespace {

Path parent_of(const Path& path) {
  return path.has_parent_path() ? path.parent_path() : Path(".");
}

}  // namespace

Failure system_failure(std::string_view action, const Path& path) {
  const int cause = errno;
  ErrorCode code = kInternalError;
  if (cause == ENOSPC || cause == EDQUOT || cause == EMFILE) code = kSlowDown;
  if (cause == ENOENT) code = kNoSuchFile;
  return fail(code, "cannot {} {}: {}", action, path.string(),
              std::system_category().message(cause));
}

Result<File> File::open(Path path, int flags) {
  const int descriptor = ::open(path.c_str(), flags | O_CLOEXEC, 0600);
  if (descriptor < 0) return system_failure("open", path);
  return File(descriptor, std::move(path));
}

File::File(File&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)), path_(std::move(other.path_)) {}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(path_, other.path_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

Result<uint64_t> File::size() const {
  struct stat status{};
  if (::fstat(descriptor_, &status) != 0) return system_failure("measure", path_);
  return status.st_size;
}

Result<> File::write_at(uint64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written =
        ::pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (written < 0) return system_failure("write", path_);
    bytes.remove_prefix(written);
    offset += written;
  }
  return ok();
}

Result<> File::truncate(uint64_t size) const {
  if (::ftruncate(descriptor_, static_cast<off_t>(size)) == 0) return ok();
  return system_failure("resize", path_);
}

Result<> File::sync() const {
  if (::fdatasync(descriptor_) == 0) return ok();
  return system_failure("sync", path_);
}

Result<> File::read_at(uint64_t offset, std::span<char> into) const {
  while (!into.empty()) {
    const ssize_t got = ::pread(descriptor_, into.data(), into.size(), static_cast<off_t>(offset));
    if (got < 0) return system_failure("read", path_);
    if (got == 0) return fail(kInternalError, "{} ends early, at byte {}", path_.string(), offset);
    into = into.subspan(got);
    offset += got;
  }
  return ok();
}

Async<> File::read_at(uint64_t offset, std::span<char> into, BlockingPool& disk) const {
  const iovec target{into.data(), into.size()};
  const size_t cached = std::max<ssize_t>(
      0, ::preadv2(descriptor_, &target, 1, static_cast<off_t>(offset), RWF_NOWAIT));
  if (cached == into.size()) co_return ok();
  co_return co_await disk.run([&] { return read_at(offset + cached, into.subspan(cached)); });
}

Result<> File::link_as(const Path& name) const {
  const std::string self = fmt::format("/proc/self/fd/{}", descriptor_);
  if (::linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0) return ok();
  return system_failure("create", name);
}

bool File::try_lock() const {
  return ::flock(descriptor_, LOCK_EX | LOCK_NB) == 0;
}

Result<std::string> read_file(const Path& path) {
  // Read to the end, since pipes and /proc give no size.
  const File file = TRY(File::open(path, O_RDONLY));
  std::string content;
  std::array<char, 16384> piece{};
  while (const ssize_t got = ::read(file.descriptor(), piece.data(), piece.size())) {
    if (got < 0) return system_failure("read", path);
    content.append(piece.data(), got);
  }
  return content;
}

Result<std::string> read_text_file(const Path& path) {
  constexpr std::string_view kMark = "\uFEFF";
  const std::string text = TRY(read_file(path));
  if (!is_utf8(text) || text.contains('\0')) {
    return fail(kInvalidArgument, "{} is not UTF-8 text; save it as that", path.string());
  }
  return text.substr(text.starts_with(kMark) ? kMark.size() : 0);
}

Result<> write_file_durably(const Path& path, std::string_view content) {
  const Path draft = Path(path) += ".new";
  const File file = TRY(File::open(draft, O_WRONLY | O_CREAT | O_TRUNC));
  TRY(file.write_at(0, content));
  TRY(file.sync());
  if (::rename(draft.c_str(), path.c_str()) != 0) return system_failure("create", path);
  return sync_directory(parent_of(path));
}

Result<> remove_file(const Path& path) {
  if (::unlink(path.c_str()) == 0 || errno == ENOENT) return ok();
  return system_failure("remove", path);
}

Result<> make_directory(const Path& path) {
  std::error_code ignored;
  if (is_directory(path, ignored)) return ok();
  TRY(make_directory(parent_of(path)));
  if (::mkdir(path.c_str(), 0700) != 0) {
    const Failure failure = system_failure("make the folder", path);
    if (!is_directory(path, ignored)) return failure;
  }
  return sync_directory(parent_of(path));
}

Result<> sync_directory(const Path& path) {
  const File directory = TRY(File::open(path, O_RDONLY | O_DIRECTORY));
  if (::fsync(directory.descriptor()) == 0) return ok();
  return system_failure("sync", path);
}

Result<std::vector<Path>> list_directory(const Path& path) {
  std::vector<Path> entries;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(path, error), end; !error && entry != end;
       entry.increment(error)) {
    entries.push_back(entry->path());
  }
  if (error) return fail(kInternalError, "cannot list {}: {}", path.string(), error.message());
  return entries;
}

Result<uint64_t> free_space(const Path& path) {
  struct statvfs status{};
  if (::statvfs(path.c_str(), &status) != 0) return system_failure("measure", path);
  return status.f_bavail * status.f_frsize;
}

Result<> require_free_space(const Path& path, uint64_t bytes) {
  if (TRY(free_space(path)) >= bytes) return ok();
  return fail(kSlowDown, "the disk is full: under {} is free", format_size(bytes));
}

}  // namespace layover
