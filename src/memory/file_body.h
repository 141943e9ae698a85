#pragma once

#include "base/file.h"
#include "memory/body.h"
#include "memory/buffer_pool.h"

namespace layover::memory {

// What reading and writing files takes. Both outlive their users.
struct DiskAccess {
  BlockingPool& threads;
  BufferPool& buffers;
};

// A body in an open file.
class FileBody : public Body {
 public:
  FileBody(File file, uint64_t size, DiskAccess disk)
      : file_(std::move(file)), size_(size), disk_(disk) {}

  uint64_t size() const final { return size_; }
  std::unique_ptr<BodyReader> read(ByteRange range) const final;

  const File& file() const { return file_; }

 protected:
  File file_;
  uint64_t size_;
  DiskAccess disk_;
};

}  // namespace layover::memory
