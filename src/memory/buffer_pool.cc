#include "memory/buffer_pool.h"

namespace layover::memory {
namespace {

constexpr size_t kIdlePerThread = 8;

}  // namespace

struct BufferPool::Storage {
  explicit Storage(BufferPool& owner)
      : pool(owner),
        lease(owner.budget_),
        size(lease.try_grow(kLargeBytes) ? kLargeBytes : kSmallBytes),
        data(std::allocator<char>().allocate(size)) {}
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage() { std::allocator<char>().deallocate(data, size); }

  BufferPool& pool;
  Budget::Lease lease;
  size_t size;
  char* data;
};

std::span<char> BufferPool::Buffer::bytes() const {
  return {storage_->data, storage_->size};
}

void BufferPool::Buffer::Return::operator()(Storage* storage) const {
  std::unique_ptr<Storage> owned(storage);
  if (owned->size != kLargeBytes) return;
  Shelf& shelf = owned->pool.own_shelf();
  const std::scoped_lock lock(shelf.mutex);
  if (shelf.idle.size() < kIdlePerThread) shelf.idle.push_back(std::move(owned));
}

BufferPool::BufferPool(uint64_t limit_bytes) : budget_(limit_bytes) {}

BufferPool::~BufferPool() = default;

BufferPool::Buffer BufferPool::borrow() {
  Buffer buffer;
  Shelf& shelf = own_shelf();
  const std::scoped_lock lock(shelf.mutex);
  if (shelf.idle.empty()) shelf.idle.push_back(std::make_unique<Storage>(*this));
  buffer.storage_.reset(shelf.idle.back().release());
  shelf.idle.pop_back();
  return buffer;
}

BufferPool::Shelf& BufferPool::own_shelf() {
  static std::atomic<size_t> threads = 0;
  thread_local const size_t number = threads++;
  return shelves_.at(number % shelves_.size());
}

}  // namespace layover::memory
