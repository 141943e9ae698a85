#include "memory/body.h"

namespace layover::memory {
namespace {

class StringReader final : public BodyReader {
 public:
  StringReader(BodyPtr owner, std::string_view bytes) : owner_(std::move(owner)), left_(bytes) {}

  Async<std::string_view> next() override { co_return std::exchange(left_, {}); }

 private:
  BodyPtr owner_;
  std::string_view left_;
};

class StringBody final : public Body {
 public:
  explicit StringBody(std::string bytes) : bytes_(std::move(bytes)) {}

  uint64_t size() const override { return bytes_.size(); }

  std::unique_ptr<BodyReader> read(ByteRange range) const override {
    return std::make_unique<StringReader>(
        shared_from_this(), std::string_view(bytes_).substr(range.offset, range.length));
  }

 private:
  std::string bytes_;
};

}  // namespace

BodyPtr string_body(std::string bytes) {
  return std::make_shared<StringBody>(std::move(bytes));
}

Async<std::string> read_to_string(BodyReader& reader) {
  std::string bytes;
  while (true) {
    const std::string_view piece = CO_TRY(co_await reader.next());
    if (piece.empty()) co_return bytes;
    bytes += piece;
  }
}

}  // namespace layover::memory
