#pragma once

#include <mutex>
#include <set>

#include "base/latch.h"
#include "events/target.h"
#include "store/object_store.h"
#include "support.h"

namespace layover {

// The one place where tests build a local store.
Result<std::unique_ptr<store::DurableStore>> open_test_store(const Path& directory,
                                                             uint64_t min_free_bytes = 0);

// Lets calls through, fails them or holds them. Threads: any.
class Valve {
 public:
  void open() { set(false, std::nullopt); }
  void refuse() { set(true, std::nullopt); }
  void hang() { set(false, Latch()); }

  Async<> pass();
  size_t held_calls() const { return held_calls_; }

 private:
  void set(bool refusing, std::optional<Latch> hold);

  std::mutex mutex_;
  bool refusing_ = false;
  std::optional<Latch> hold_;
  std::atomic<size_t> held_calls_ = 0;
};

// A local store behind a valve.
class FlakyStore final : public store::DurableStore {
 public:
  explicit FlakyStore(const Path& directory) : inner_(must(open_test_store(directory))) {}

  Async<store::ObjectInfo> put(store::Write write) override;
  Async<store::Object> get(store::Read read) override;
  Async<> remove(store::Removal removal) override;
  Async<store::Listing> list(store::ListQuery query) override;
  Async<size_t> expire(store::Sweep sweep) override;

  Valve valve;
  std::atomic<size_t> puts = 0;
  std::atomic<size_t> sweeps = 0;
  std::atomic<bool> loses_put_answers = false;  // The object is stored, and the caller told not.

 private:
  std::unique_ptr<store::DurableStore> inner_;
};

// Keeps what it is sent. Threads: any.
class FakeTarget final : public events::Target {
 public:
  using Notices = std::vector<events::Notice>;

  const std::string& name() const override { return name_; }
  Limits limits() const override { return {.batch = 4, .calls = 2}; }
  Async<std::vector<Result<>>> send(Notices batch) override;

  void refuse_groups(std::set<std::string> groups);
  Notices accepted() const;
  std::vector<Notices> calls() const;

  Valve valve;

 private:
  const std::string name_ = "the fake queue";
  mutable std::mutex mutex_;
  std::set<std::string> refused_groups_;
  Notices accepted_;
  std::vector<Notices> calls_;
};

}  // namespace layover
