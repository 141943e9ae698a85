#include "digest/md5.h"

#include "base/codec.h"
#include "base/text.h"

namespace layover::digest {

void Md5::update(std::string_view bytes) {
  const size_t held = length_ % kMd5BlockBytes;
  length_ += bytes.size();
  if (held > 0) {
    const size_t taken = bytes.copy(partial_.data() + held, kMd5BlockBytes - held);
    if (held + taken < kMd5BlockBytes) return;
    bytes.remove_prefix(taken);
    compress(view(partial_));
  }
  const size_t whole = bytes.size() - (bytes.size() % kMd5BlockBytes);
  compress(bytes.substr(0, whole));
  bytes.copy(partial_.data(), kMd5BlockBytes, whole);
}

std::string Md5::finish() const {
  static constexpr std::array<char, kMd5BlockBytes> kPadding{'\x80'};
  const uint64_t bits = length_ * 8;
  Md5 last = *this;
  last.update(
      view(kPadding).substr(0, kMd5BlockBytes - ((length_ + sizeof bits) % kMd5BlockBytes)));
  last.update(encode(bits));
  return encode(last.state_);
}

void Md5::compress(std::string_view blocks) {
  const Md5Lane lane{&state_, blocks.begin()};
  if (!blocks.empty()) md5_compress({&lane, 1}, blocks.size() / kMd5BlockBytes);
}

std::string md5(std::string_view bytes) {
  Md5 hash;
  hash.update(bytes);
  return hash.finish();
}

}  // namespace layover::digest
