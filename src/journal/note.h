#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "base/codec.h"

namespace layover::journal {

// Twenty-four bytes of the journal's user's own, as any flat struct of that size.
struct Note {
  std::array<uint64_t, 3> words{};

  template <Flat T>
  static Note of(const T& value) {
    return std::bit_cast<Note>(value);
  }

  template <Flat T>
  T as() const {
    return std::bit_cast<T>(*this);
  }

  bool operator==(const Note&) const = default;
};

}  // namespace layover::journal
