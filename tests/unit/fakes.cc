#include "fakes.h"

#include "store/local_store.h"

namespace layover {

Result<std::unique_ptr<store::DurableStore>> open_test_store(const Path& directory,
                                                             uint64_t min_free_bytes) {
  return store::open_local_store({.directory = directory, .min_free_bytes = min_free_bytes},
                                 disk());
}

void Valve::set(bool refusing, std::optional<Latch> hold) {
  const std::scoped_lock lock(mutex_);
  refusing_ = refusing;
  if (const auto ended = std::exchange(hold_, std::move(hold))) ended->set();
}

Async<> Valve::pass() {
  std::unique_lock lock(mutex_);
  if (const std::optional<Latch> hold = hold_) {
    lock.unlock();
    ++held_calls_;
    co_await hold->wait();
    --held_calls_;
    lock.lock();
  }
  if (refusing_) co_return fail(kSlowDown, "the test has turned it off");
  co_return ok();
}

Async<store::ObjectInfo> FlakyStore::put(store::Write write) {
  ++puts;
  CO_TRY(co_await valve.pass());
  auto stored = co_await inner_->put(std::move(write));
  if (loses_put_answers) co_return fail(kSlowDown, "the answer was lost");
  co_return stored;
}

Async<store::Object> FlakyStore::get(store::Read read) {
  CO_TRY(co_await valve.pass());
  co_return co_await inner_->get(std::move(read));
}

Async<> FlakyStore::remove(store::Removal removal) {
  CO_TRY(co_await valve.pass());
  co_return co_await inner_->remove(std::move(removal));
}

Async<store::Listing> FlakyStore::list(store::ListQuery query) {
  CO_TRY(co_await valve.pass());
  co_return co_await inner_->list(std::move(query));
}

Async<size_t> FlakyStore::expire(store::Sweep sweep) {
  ++sweeps;
  CO_TRY(co_await valve.pass());
  co_return co_await inner_->expire(std::move(sweep));
}

Async<std::vector<Result<>>> FakeTarget::send(Notices batch) {
  {
    const std::scoped_lock lock(mutex_);
    calls_.push_back(batch);
  }
  CO_TRY(co_await valve.pass());
  const std::scoped_lock lock(mutex_);
  std::vector<Result<>> results;
  for (events::Notice& notice : batch) {
    if (refused_groups_.contains(notice.group)) {
      results.emplace_back(fail(kInvalidArgument, "the test refuses this group"));
    } else {
      results.emplace_back();
      accepted_.push_back(std::move(notice));
    }
  }
  co_return results;
}

void FakeTarget::refuse_groups(std::set<std::string> groups) {
  const std::scoped_lock lock(mutex_);
  refused_groups_ = std::move(groups);
}

FakeTarget::Notices FakeTarget::accepted() const {
  const std::scoped_lock lock(mutex_);
  return accepted_;
}

std::vector<FakeTarget::Notices> FakeTarget::calls() const {
  const std::scoped_lock lock(mutex_);
  return calls_;
}

}  // namespace layover
