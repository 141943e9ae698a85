#pragma once

#include <string>
#include <vector>

#include "net/source.h"

namespace layover {

// Gives a text in pieces, whose largest sizes come from `steps` in turn.
class TextSource final : public net::Source {
 public:
  explicit TextSource(std::string text, std::vector<size_t> steps = {SIZE_MAX})
      : text_(std::move(text)), steps_(std::move(steps)) {}

  Async<size_t> read_some(std::span<char> into) override {
    const size_t step = steps_[reads_++ % steps_.size()];
    const size_t got = text_.copy(into.data(), std::min(into.size(), step), given_);
    given_ += got;
    co_return got;
  }

 private:
  std::string text_;
  std::vector<size_t> steps_;
  size_t reads_ = 0;
  size_t given_ = 0;
};

}  // namespace layover
