#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "base/units.h"
#include "memory/budget.h"

namespace layover::memory {

// Lends buffers for bytes on the move. They are large while the budget lasts and small after that,
// so a borrower is never refused. A thread gets back the buffer it used last, still in its cache.
//
// Threads: any. Must outlive its buffers.
class BufferPool {
  struct Storage;

 public:
  static constexpr size_t kLargeBytes = 256 * kKiB;
  static constexpr size_t kSmallBytes = 17 * kKiB;  // Holds any one TLS record.

  // Empty until borrowed; goes back when destroyed or overwritten.
  class Buffer {
   public:
    Buffer() = default;

    explicit operator bool() const { return storage_ != nullptr; }
    std::span<char> bytes() const;

   private:
    friend BufferPool;
    struct Return {
      void operator()(Storage* storage) const;
    };
    std::unique_ptr<Storage, Return> storage_;
  };

  explicit BufferPool(uint64_t limit_bytes);
  ~BufferPool();

  Buffer borrow();

 private:
  struct Shelf {
    std::mutex mutex;
    std::vector<std::unique_ptr<Storage>> idle;
  };

  Shelf& own_shelf();

  Budget budget_;
  std::array<Shelf, 64> shelves_;
};

}  // namespace layover::memory
