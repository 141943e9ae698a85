#include "landing/mover.h"

#include "base/log.h"

namespace layover::landing {
namespace {

constexpr size_t kMostWorkers = 64;
constexpr Duration kPauseAfterFailure = 1s;
constexpr Duration kSweepPause = 500ms;

}  // namespace

void Mover::move_due(const Executor& executor) {
  while (workers_.running() < kMostWorkers) {
    std::optional<Move> move = claim_next();
    if (!move) return;
    workers_.spawn(executor, work(std::move(*move)));
  }
}

std::optional<Mover::Move> Mover::claim_next() {
  using memory::Arena;
  const Time now = zone_.clock.now();
  const std::scoped_lock lock(mutex_);
  relieving_pressure_ = zone_.arena.above(
      relieving_pressure_ ? Arena::kLowWatermark : Arena::kHighWatermark, leaving_bytes_);
  // A failing store is tried with one upload at a time.
  const bool may_spill = last_spill_ || (!emptying_ && leaving_bytes_ == 0 &&
                                         std::chrono::abs(now - failed_at_) >= kPauseAfterFailure);
  while (true) {
    std::optional<Move> oldest;
    for (auto& [name, bay] : zone_.bays) {
      UploadPtr upload = bay.shelf.oldest();
      if (!upload || (oldest && oldest->upload->stamp().sequencer < upload->stamp().sequencer))
        continue;
      const Duration age = now - upload->info.modified;
      const bool expired = age >= bay.rules.ttl;
      if (expired ||
          (may_spill && (emptying_ || relieving_pressure_ || age >= bay.rules.spill_after))) {
        oldest = {&bay, std::move(upload), expired};
      }
    }
    if (!oldest) return std::nullopt;
    if (!oldest->bay->shelf.claim(*oldest->upload)) continue;
    leaving_bytes_ += oldest->upload->footprint();
    return oldest;
  }
}

Task<> Mover::work(Move first) {
  for (std::optional<Move> move = std::move(first); move; move = claim_next()) {
    const Result<> outcome = co_await carry_out(*move);
    if (!outcome) move->bay->shelf.unclaim(move->upload);
    const std::scoped_lock lock(mutex_);
    leaving_bytes_ -= move->upload->footprint();
    move->upload.reset();
    if (move->expired) continue;
    if (last_spill_ && !outcome)
      log::error("cannot spill, so uploads stay in RAM: {}", outcome.error().message);
    if (!last_spill_ && outcome) log::info("spilling works again");
    last_spill_ = outcome;
    if (!outcome) failed_at_ = zone_.clock.now();
  }
}

Async<> Mover::carry_out(Move move) {
  Upload& upload = *move.upload;
  const auto guard = co_await zone_.locks.lock(slot_of(upload.name));
  if (move.bay->shelf.find(upload.name.key) != move.upload) co_return ok();
  if (move.expired) co_return co_await zone_.discard(*move.bay, move.upload, Fate::kExpired);
  upload.maybe_stored = true;
  CO_TRY(co_await zone_.durable.put({upload.name, upload.info, upload.body, upload.crc32c}));
  co_return co_await zone_.retire(*move.bay, move.upload, Fate::kSpilled);
}

void Mover::sweep_store(const Executor& executor) {
  const Time now = zone_.clock.now();
  {
    const std::scoped_lock lock(mutex_);
    if (sweeper_.running() > 0 || std::chrono::abs(now - swept_at_) < kSweepPause) return;
    swept_at_ = now;
  }
  sweeper_.spawn(executor, sweep(now));
}

Task<> Mover::sweep(Time now) {
  co_await release_lingering(now);
  for (auto& [name, bay] : zone_.bays) {
    // What fails is tried again at the next sweep.
    while (const size_t removed =
               (co_await zone_.durable.expire(name, now - bay.rules.ttl)).value_or(0)) {
      bay.ledger.expire_in_store(removed);
      const std::scoped_lock lock(mutex_);
      if (emptying_) co_return;
    }
  }
}

Task<> Mover::release_lingering(Time due_by) {
  const Executor executor = co_await asio::this_coro::executor;
  std::atomic<bool> failed = false;
  while (!failed) {
    TaskGroup releases;
    const std::vector<UploadName> due = zone_.lingering.take_due(due_by, kMostWorkers);
    if (due.empty()) co_return;
    for (const UploadName& upload : due) {
      releases.spawn(
          executor, [](Zone& zone, UploadName name, std::atomic<bool>* failure) -> Task<> {
            if (co_await zone.release(name)) co_return;
            zone.lingering.keep_stored(std::move(name), zone.clock.now() + kPauseAfterFailure);
            *failure = true;
          }(zone_, upload, &failed));
    }
    co_await releases.join();
  }
}

Task<> Mover::settle() {
  co_await workers_.join();
  co_await sweeper_.join();
}

Async<> Mover::empty_ram() {
  {
    const std::scoped_lock lock(mutex_);
    emptying_ = true;
  }
  co_await settle();
  {
    const std::scoped_lock lock(mutex_);
    last_spill_ = ok();
  }
  move_due(co_await asio::this_coro::executor);
  co_await workers_.join();
  for (const auto& [name, bay] : zone_.bays) {
    if (bay.shelf.totals().objects > 0)
      co_return fail(kSlowDown, "the durable store did not take everything");
  }
  co_await release_lingering(Time::max());
  co_return ok();
}

}  // namespace layover::landing
