#include "memory/file_body.h"

namespace layover::memory {
namespace {

class FileReader final : public BodyReader {
 public:
  FileReader(BodyPtr owner, const File& file, ByteRange range, DiskAccess disk)
      : owner_(std::move(owner)), file_(file), left_(range), disk_(disk) {}

  Async<std::string_view> next() override {
    if (left_.length == 0) co_return std::string_view();
    if (!buffer_) buffer_ = disk_.buffers.borrow();
    const auto piece = buffer_.bytes().first(std::min(left_.length, buffer_.bytes().size()));
    CO_TRY(co_await file_.read_at(left_.offset, piece, disk_.threads));
    left_ = {left_.offset + piece.size(), left_.length - piece.size()};
    co_return std::string_view(piece);
  }

 private:
  BodyPtr owner_;
  const File& file_;
  ByteRange left_;
  DiskAccess disk_;
  BufferPool::Buffer buffer_;
};

}  // namespace

std::unique_ptr<BodyReader> FileBody::read(ByteRange range) const {
  return std::make_unique<FileReader>(shared_from_this(), file_, range, disk_);
}

}  // namespace layover::memory
