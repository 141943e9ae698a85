// CRC-64/NVME by carry-less multiplication. Debian 12's ISA-L lacks it.

#include <array>

#include "base/text.h"
#include "digest/crc.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "digest/crc64_kernel.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace layover::digest::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::CappedTag<uint64_t, 8>;
using Bytes = hn::Repartition<uint8_t, Tag>;
using Vector = hn::Vec<Tag>;
constexpr size_t kVectorBytes = hn::MaxLanes(Bytes());

// Multiplies by x to the `power`, modulo the polynomial. Bits are reflected: the top one is x^0.
constexpr uint64_t shift(uint64_t value, size_t power) {
  for (; power > 0; --power) value = (value >> 1) ^ ((value & 1) * 0x9a6c9329ac4bc9b5);
  return value;
}

uint64_t add_bytewise(uint64_t crc, std::string_view bytes) {
  static constexpr auto kTable = [] {
    std::array<uint64_t, 256> table{};
    for (size_t byte = 0; byte < table.size(); ++byte) table[byte] = shift(byte, 8);
    return table;
  }();
  for (const char byte : bytes) crc = (crc >> 8) ^ kTable[static_cast<uint8_t>(crc ^ byte)];
  return crc;
}

HWY_INLINE Vector load(const char* at) {
  return hn::BitCast(Tag(), hn::LoadU(Bytes(), reinterpret_cast<const uint8_t*>(at)));
}

// Moves `early` forward by `kDistance` bytes without changing the remainder, and adds `late`.
template <size_t kDistance>
HWY_INLINE Vector fold(Vector early, Vector late) {
  constexpr uint64_t kOne = uint64_t{1} << 63;
  alignas(16) static constexpr std::array kFactors{shift(kOne, (8 * kDistance) + 63),
                                                   shift(kOne, (8 * kDistance) - 1)};
  const Vector factors = hn::LoadDup128(Tag(), kFactors.data());
  return hn::Xor(hn::Xor(hn::CLMulLower(early, factors), hn::CLMulUpper(early, factors)), late);
}

uint64_t add_folding(uint64_t crc, std::string_view bytes) {
  constexpr size_t kStride = 4 * kVectorBytes;
  if (bytes.size() < kStride) return add_bytewise(crc, bytes);
  const Tag d;
  const char* at = bytes.begin();
  Vector a = hn::Xor(load(at), hn::IfThenElseZero(hn::FirstN(d, 1), hn::Set(d, crc)));
  Vector b = load(at + kVectorBytes);
  Vector c = load(at + (2 * kVectorBytes));
  Vector e = load(at + (3 * kVectorBytes));
  for (at += kStride; std::cmp_greater_equal(bytes.end() - at, kStride); at += kStride) {
    a = fold<kStride>(a, load(at));
    b = fold<kStride>(b, load(at + kVectorBytes));
    c = fold<kStride>(c, load(at + (2 * kVectorBytes)));
    e = fold<kStride>(e, load(at + (3 * kVectorBytes)));
  }
  Vector all = fold<kVectorBytes>(fold<kVectorBytes>(fold<kVectorBytes>(a, b), c), e);
  for (; std::cmp_greater_equal(bytes.end() - at, kVectorBytes); at += kVectorBytes) {
    all = fold<kVectorBytes>(all, load(at));
  }
  std::array<char, kVectorBytes> folded{};
  hn::StoreU(hn::BitCast(Bytes(), all), Bytes(), reinterpret_cast<uint8_t*>(folded.data()));
  return add_bytewise(add_bytewise(0, view(folded)), {at, bytes.end()});
}

}  // namespace
}  // namespace layover::digest::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace layover::digest {

HWY_EXPORT(add_folding);

uint64_t crc64nvme(std::string_view bytes, uint64_t crc) {
  return ~HWY_DYNAMIC_DISPATCH(add_folding)(~crc, bytes);
}

}  // namespace layover::digest
#endif
