#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/blocking_pool.h"
#include "base/result.h"

namespace layover {

using Path = std::filesystem::path;

inline constexpr ErrorCode kNoSuchFile{"NoSuchFile", Fault::kInternal};

// Describes errno. A full disk is kSlowDown, and a missing file kNoSuchFile.
Failure system_failure(std::string_view action, const Path& path);

// An open file. Calls block unless they are coroutines. Threads: any.
class File {
 public:
  // `flags` are open(2)'s. A new file is readable by its owner alone.
  static Result<File> open(Path path, int flags);

  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  ~File();

  int descriptor() const { return descriptor_; }
  const Path& path() const { return path_; }

  Result<uint64_t> size() const;
  Result<> write_at(uint64_t offset, std::string_view bytes) const;
  Result<> truncate(uint64_t size) const;
  Result<> sync() const;

  // Both fill `into`, or fail. The second leaves the thread only for what is not in the page cache.
  Result<> read_at(uint64_t offset, std::span<char> into) const;
  Async<> read_at(uint64_t offset, std::span<char> into, BlockingPool& disk) const;

  // Gives a name to a file that was opened with O_TMPFILE.
  Result<> link_as(const Path& name) const;

  // Excludes other processes until this file is closed. False if one of them holds it.
  bool try_lock() const;

 private:
  File(int descriptor, Path path) : descriptor_(descriptor), path_(std::move(path)) {}

  int descriptor_;
  Path path_;
};

Result<std::string> read_file(const Path& path);

// A file that a person wrote: UTF-8, and given without its byte-order mark.
Result<std::string> read_text_file(const Path& path);

// After a crash the file is whole, or as it was.
Result<> write_file_durably(const Path& path, std::string_view content);

Result<> remove_file(const Path& path);

// Makes it and its parents durably. What it makes is open to the owner alone.
Result<> make_directory(const Path& path);
Result<> sync_directory(const Path& path);
Result<std::vector<Path>> list_directory(const Path& path);

Result<uint64_t> free_space(const Path& path);

// Errors: kSlowDown (the disk under `path` has less than `bytes` free).
Result<> require_free_space(const Path& path, uint64_t bytes);

}  // namespace layover
