#pragma once

#include "net/fields.h"
#include "net/source.h"

namespace layover::net {

// Takes off chunk framing: HTTP's, or S3's aws-chunked, which has the same grammar.
// The data goes straight from the source below into the reader's buffer.
class ChunkedSource final : public Source {
 public:
  // Sees each chunk, the last and empty one too.
  class Inspector {
   public:
    virtual ~Inspector() = default;
    virtual void data(std::string_view bytes) = 0;

    // `extension` is what followed the semicolon after the chunk's size.
    virtual Result<> chunk_ended(std::string_view extension) = 0;
  };

  // HTTP's framing ends at the first empty line. aws-chunked fills its source, and clients end its
  // trailers in several ways.
  enum class Ending : uint8_t { kEmptyLine, kEndOfSource };

  ChunkedSource(Lookahead& from, Ending ending, Inspector* inspector = nullptr)
      : from_(from), ending_(ending), inspector_(inspector) {}

  Async<size_t> read_some(std::span<char> into) override;

  // Known once a read has given 0. Names are in lower case.
  const Fields& trailers() const { return trailers_; }

 private:
  Async<> next_chunk();
  Async<> read_trailers();
  Result<> end_chunk();

  Lookahead& from_;
  Ending ending_;
  Inspector* inspector_;
  uint64_t left_in_chunk_ = 0;
  std::string extension_;
  bool in_chunk_ = false;
  bool ended_ = false;
  Fields trailers_;
};

}  // namespace layover::net
