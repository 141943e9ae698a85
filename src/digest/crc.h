#pragma once

#include <cstdint>
#include <string_view>

// Each continues from `crc`, the result for the bytes before.
namespace layover::digest {

uint32_t crc32(std::string_view bytes, uint32_t crc = 0);
uint32_t crc32c(std::string_view bytes, uint32_t crc = 0);
uint64_t crc64nvme(std::string_view bytes, uint64_t crc = 0);

}  // namespace layover::digest
