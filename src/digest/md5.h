#pragma once

#include <string>
#include <string_view>

#include "digest/md5_kernel.h"

namespace layover::digest {

// The MD5 of one stream, on the calling thread.
class Md5 {
 public:
  Md5() = default;

  // Continues from a state that has taken in `length` bytes, all in whole blocks.
  Md5(const Md5State& state, uint64_t length) : state_(state), length_(length) {}

  void update(std::string_view bytes);

  // The 16 bytes of the digest so far.
  std::string finish() const;

  static constexpr Md5State kStart{0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476};

 private:
  void compress(std::string_view blocks);

  Md5State state_ = kStart;
  uint64_t length_ = 0;
  std::array<char, kMd5BlockBytes> partial_{};
};

std::string md5(std::string_view bytes);

}  // namespace layover::digest
