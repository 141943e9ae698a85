#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <utility>

namespace layover::memory {

// Caps a number of bytes. Threads: any. Must outlive its leases.
class Budget {
 public:
  // Gives its bytes back when destroyed. Threads: one at a time.
  class Lease {
   public:
    explicit Lease(Budget& owner) : owner_(&owner) {}
    Lease(Lease&& other) noexcept : owner_(other.owner_), bytes_(std::exchange(other.bytes_, 0)) {}
    Lease& operator=(Lease&&) = delete;
    ~Lease() { owner_->used_bytes_ -= bytes_; }

    // All or nothing; never waits.
    [[nodiscard]] bool try_grow(uint64_t bytes) {
      uint64_t used = owner_->used_bytes_.load();
      do {
        if (used > owner_->limit_bytes_ || bytes > owner_->limit_bytes_ - used) return false;
      } while (!owner_->used_bytes_.compare_exchange_weak(used, used + bytes));
      bytes_ += bytes;
      return true;
    }

    // For what is in memory already, even past the limit.
    void grow(uint64_t bytes) {
      owner_->used_bytes_ += bytes;
      bytes_ += bytes;
    }

    void shrink(uint64_t bytes) {
      owner_->used_bytes_ -= bytes;
      bytes_ -= bytes;
    }

    uint64_t bytes() const { return bytes_; }

   private:
    Budget* owner_;
    uint64_t bytes_ = 0;
  };

  explicit Budget(uint64_t limit_bytes) : limit_bytes_(limit_bytes) {}

  uint64_t limit_bytes() const { return limit_bytes_; }
  uint64_t used_bytes() const { return used_bytes_.load(); }

 private:
  const uint64_t limit_bytes_;
  std::atomic<uint64_t> used_bytes_ = 0;
};

}  // namespace layover::memory
