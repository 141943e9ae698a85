#pragma once

#include "memory/budget.h"
#include "memory/file_body.h"

namespace layover::memory {

class SpoolBody;

// Disk for uploads that do not fit in RAM. Its files have no name, so a crash leaves none behind.
//
// Threads: any. Must outlive its bodies.
class Spool {
 public:
  struct Options {
    Path directory;
    uint64_t limit_bytes = 0;
    uint64_t min_free_bytes = 0;  // Left on the disk for the journals.
  };

  Spool(Options options, DiskAccess disk)
      : options_(std::move(options)), budget_(options_.limit_bytes), disk_(disk) {}

  // Blocks. Errors: kSlowDown (the disk is full).
  Result<std::shared_ptr<SpoolBody>> create();

  uint64_t used_bytes() const { return budget_.used_bytes(); }

 private:
  friend SpoolBody;

  const Options options_;
  Budget budget_;
  DiskAccess disk_;
};

// Its one writer fills it with `append` before anyone else reads it.
class SpoolBody final : public FileBody {
 public:
  SpoolBody(File file, Spool& spool)
      : FileBody(std::move(file), 0, spool.disk_), spool_(spool), lease_(spool.budget_) {}
  SpoolBody(const SpoolBody&) = delete;
  SpoolBody& operator=(const SpoolBody&) = delete;
  ~SpoolBody() override;

  // Blocks. Errors: kSlowDown (the spool or the disk is full).
  Result<> append(std::string_view bytes);

 private:
  Spool& spool_;
  Budget::Lease lease_;
};

}  // namespace layover::memory
