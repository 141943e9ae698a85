#include "digest/checksum.h"

#include <bit>

#include "base/codec.h"
#include "digest/crc.h"

namespace layover::digest {

Checksummer::Checksummer(ChecksumKind kind) : kind_(kind) {
  if (kind == ChecksumKind::kSha1) sha_.emplace(Sha::Kind::kSha1);
  if (kind == ChecksumKind::kSha256) sha_.emplace(Sha::Kind::kSha256);
}

void Checksummer::update(std::string_view bytes) {
  if (sha_) {
    sha_->update(bytes);
  } else if (kind_ == ChecksumKind::kCrc32) {
    crc_ = crc32(bytes, crc_);
  } else if (kind_ == ChecksumKind::kCrc32c) {
    crc_ = crc32c(bytes, crc_);
  } else {
    crc_ = crc64nvme(bytes, crc_);
  }
}

Checksum Checksummer::finish() {
  if (sha_) return {kind_, sha_->finish()};
  return {kind_, encode(std::byteswap(crc_)).substr(sizeof crc_ - describe(kind_).bytes)};
}

}  // namespace layover::digest
