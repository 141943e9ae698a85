#include "digest/crc.h"

#include <isa-l/crc.h>

#include "base/units.h"

namespace layover::digest {

uint32_t crc32(std::string_view bytes, uint32_t crc) {
  return crc32_gzip_refl(crc, reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
}

uint32_t crc32c(std::string_view bytes, uint32_t crc) {
  // ISA-L takes an int length and a pointer that it does not write through.
  while (!bytes.empty()) {
    const std::string_view piece = bytes.substr(0, kGiB);
    crc = ~crc32_iscsi(reinterpret_cast<uint8_t*>(const_cast<char*>(piece.data())),
                       static_cast<int>(piece.size()), ~crc);
    bytes.remove_prefix(piece.size());
  }
  return crc;
}

}  // namespace layover::digest
