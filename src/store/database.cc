#include "store/database.h"

namespace layover::store {
namespace {

// Freed pages and a grown write-ahead log go back to the disk, so an emptied store is small again.
constexpr const char* kWriterSettings = R"(
  PRAGMA auto_vacuum = FULL;
  PRAGMA journal_mode = WAL;
  PRAGMA journal_size_limit = 4194304;
  PRAGMA synchronous = FULL;
  PRAGMA secure_delete = OFF;
  PRAGMA cache_size = -16384;
)";

}  // namespace

Result<std::unique_ptr<Database>> Database::open(const Path& path, int64_t version,
                                                 const char* schema, BlockingPool& readers) {
  Sqlite writer = TRY(Sqlite::open(path));
  const int64_t found = TRY(writer.number("PRAGMA user_version"));
  if (found != 0 && found != version) {
    return fail(kInternalError, "{} has format version {}, and this Layover reads version {}",
                path.string(), found, version);
  }
  TRY(writer.run_script(kWriterSettings));
  if (found == 0) {
    TRY(writer.run_script(
        fmt::format("BEGIN; {} PRAGMA user_version = {}; COMMIT;", schema, version).c_str()));
  }
  return std::make_unique<Database>(path, std::move(writer), readers);
}

Async<> Database::read(Work work) {
  return readers_.run([this, work = std::move(work)] { return read_blocking(work); });
}

Result<> Database::read_blocking(const Work& work) {
  std::unique_lock lock(mutex_);
  std::optional<Sqlite> reader;
  if (!idle_readers_.empty()) {
    reader = std::move(idle_readers_.back());
    idle_readers_.pop_back();
  }
  lock.unlock();
  if (!reader) reader = TRY(Sqlite::open(path_));
  Result<> outcome = work(*reader);
  lock.lock();
  idle_readers_.push_back(std::move(*reader));
  return outcome;
}

Async<> Database::write(Work work) {
  std::unique_lock lock(mutex_);
  if (!next_batch_) {
    next_batch_ = std::make_shared<Batch>();
    writer_thread_.submit([this] {
      std::unique_lock taking(mutex_);
      const auto batch = std::move(next_batch_);
      taking.unlock();
      batch->outcome = commit(batch->works);
      if (!batch->outcome) (void)writer_.run("ROLLBACK");
      batch->done.set();
    });
  }
  const auto batch = next_batch_;
  batch->works.push_back(std::move(work));
  lock.unlock();
  co_await batch->done.wait();
  co_return batch->outcome;
}

Result<> Database::commit(const std::vector<Work>& works) {
  TRY(writer_.run("BEGIN IMMEDIATE"));
  for (const Work& work : works) TRY(work(writer_));
  return writer_.run("COMMIT");
}

}  // namespace layover::store
