#include "store/local_store.h"

#include <thread>

#include "base/codec.h"
#include "base/log.h"
#include "base/units.h"
#include "store/body_files.h"
#include "store/database.h"
#include "store/key_filter.h"

namespace layover::store {
namespace {

constexpr int64_t kVersion = 1;
constexpr const char* kSchema = R"(
  CREATE TABLE objects (
    bucket BLOB NOT NULL,
    key BLOB NOT NULL,
    landed INTEGER,      -- Milliseconds since 1970, if the object has a stamp.
    info BLOB NOT NULL,  -- An encoded ObjectInfo.
    file BLOB,           -- Either the name of the body's file,
    content BLOB,        -- or the body.
    UNIQUE (bucket, key)
  );
  CREATE INDEX objects_by_age ON objects (bucket, landed) WHERE landed IS NOT NULL;
  CREATE INDEX objects_by_file ON objects (file) WHERE file IS NOT NULL;
)";

constexpr uint64_t kLargestInline = 32 * kKiB;

struct Record {
  ObjectInfo info;
  std::string file;
  std::string content;
};

Result<std::optional<Record>> find(Sqlite& db, const ObjectName& name, bool with_content = false) {
  std::optional<Record> found;
  TRY(db.run(
      "SELECT info, file, iif(?3, content, NULL) FROM objects WHERE bucket = ?1 AND key = ?2",
      {name.bucket, name.key, int64_t{with_content ? 1 : 0}},
      [&](const Sqlite::Row& row) -> Result<bool> {
        found = {TRY(decode<ObjectInfo>(row.bytes(0))), std::string(row.bytes(1)),
                 std::string(row.bytes(2))};
        return false;
      }));
  return found;
}

Result<> insert(Sqlite& db, const ObjectName& name, const Record& record) {
  const auto unless = [](bool null, Sqlite::Value value) { return null ? nullptr : value; };
  return db.run("INSERT OR REPLACE INTO objects VALUES (?, ?, ?, ?, ?, ?)",
                {name.bucket, name.key, unless(!record.info.stamp, epoch_ms(record.info.modified)),
                 encode(record.info), unless(record.file.empty(), record.file),
                 unless(!record.file.empty(), record.content)});
}

bool is_later(const ObjectInfo& present, const ObjectInfo& incoming) {
  return present.stamp && incoming.stamp && present.stamp->sequencer > incoming.stamp->sequencer;
}

class LocalStore final : public DurableStore {
 public:
  LocalStore(LocalStoreOptions options, std::unique_ptr<Database> database, KeyFilter keys,
             memory::DiskAccess disk)
      : options_(std::move(options)),
        disk_(disk),
        database_(std::move(database)),
        files_(options_.directory / "bodies", disk),
        keys_(std::move(keys)),
        sweeper_([this](const std::stop_token& stop) { sweep(stop); }) {}

  Async<ObjectInfo> put(Write write) override {
    CO_TRY(require_free_space(options_.directory, options_.min_free_bytes + write.info.size));
    Record record{write.info};
    if (write.info.size > kLargestInline) {
      record.file = CO_TRY(co_await files_.write(write.body));
    } else {
      record.content = CO_TRY(co_await memory::read_to_string(*write.body->read_all()));
    }

    keys_.add(write.name.bucket, write.name.key);
    Result<> allowed;
    std::string unused_file = record.file;
    bool added = false;
    // After a failure it is unknown whether the row is on disk, so the file stays for the sweep.
    CO_TRY(co_await database_->write([&](Sqlite& db) -> Result<> {
      const auto present = TRY(find(db, write.name));
      allowed = write.precondition.check(present ? &present->info : nullptr);
      if (!allowed || (present && is_later(present->info, write.info))) return ok();
      added = !present;
      unused_file = present ? present->file : "";
      return insert(db, write.name, record);
    }));
    if (!added) keys_.remove(write.name.bucket, write.name.key);
    co_await discard({unused_file});
    CO_TRY(allowed);
    co_return std::move(write.info);
  }

  Async<Object> get(Read read) override {
    if (!keys_.may_hold(read.name.bucket, read.name.key)) co_return no_such_key();
    std::optional<Object> object;
    CO_TRY(co_await database_->read([&](Sqlite& db) -> Result<> {
      object = TRY(open(db, read));
      return ok();
    }));
    co_return std::move(object).value();
  }

  Async<> remove(Removal removal) override {
    if (!keys_.may_hold(removal.name.bucket, removal.name.key)) {
      co_return removal.precondition.check(nullptr);
    }
    Result<> allowed;
    std::vector<std::string> files;
    CO_TRY(co_await database_->write([&](Sqlite& db) -> Result<> {
      const auto present = TRY(find(db, removal.name));
      allowed = removal.precondition.check(present ? &present->info : nullptr);
      if (!allowed || !present || (removal.id && !present->info.has_id(*removal.id))) return ok();
      files.push_back(present->file);
      return db.run("DELETE FROM objects WHERE bucket = ? AND key = ?",
                    {removal.name.bucket, removal.name.key});
    }));
    if (!files.empty()) keys_.remove(removal.name.bucket, removal.name.key);
    co_await discard(std::move(files));
    co_return allowed;
  }

  Async<Listing> list(ListQuery query) override {
    Listing page;
    CO_TRY(co_await database_->read([&](Sqlite& db) -> Result<> {
      page = TRY(list_page(query, [&](std::string_view from, const KeyVisitor& visit) {
        return db.run("SELECT key, info FROM objects WHERE bucket = ? AND key >= ? ORDER BY key",
                      {query.bucket, from}, [&](const Sqlite::Row& row) -> Result<bool> {
                        return visit(row.bytes(0), TRY(decode<ObjectInfo>(row.bytes(1))));
                      });
      }));
      return ok();
    }));
    co_return page;
  }

  Async<size_t> expire(Sweep sweep) override {
    size_t expired = 0;
    while (const size_t some = CO_TRY(co_await expire_some(sweep.bucket, sweep.landed_by))) {
      expired += some;
      if (sweep.cancelled()) co_return fail(kSlowDown, "the sweep was cancelled");
    }
    co_return expired;
  }

  // Small objects share one synced transaction.
  size_t parallel_puts() const override { return 1024; }

 private:
  Async<size_t> expire_some(std::string bucket, Time cutoff) {
    std::vector<std::string> keys;
    std::vector<std::string> files;
    CO_TRY(co_await database_->write([&](Sqlite& db) {
      return db.run(
          "DELETE FROM objects WHERE rowid IN "
          "(SELECT rowid FROM objects WHERE bucket = ? AND landed <= ? LIMIT 1000) RETURNING file, "
          "key",
          {bucket, epoch_ms(cutoff)}, [&](const Sqlite::Row& row) {
            files.emplace_back(row.bytes(0));
            keys.emplace_back(row.bytes(1));
            return true;
          });
    }));
    for (const std::string& key : keys) keys_.remove(bucket, key);
    co_await discard(std::move(files));
    co_return keys.size();
  }

  Result<Object> open(Sqlite& db, const Read& read) {
    // The file goes if the object is replaced just after its row was read. Then the row is new too.
    for (std::string tried;;) {
      auto record = TRY(find(db, read.name, !read.info_only));
      if (!record || (read.id && !record->info.has_id(*read.id))) return no_such_key();
      if (read.info_only) return Object{record->info, resolve(read.range, record->info.size)};
      const auto body = record->file.empty() ? memory::string_body(std::move(record->content))
                                             : files_.open(record->file, record->info.size);
      if (failed_with(body, kNoSuchFile) && std::exchange(tried, record->file) != record->file) {
        continue;
      }
      return open_object(read, std::move(record->info), *TRY(body));
    }
  }

  Task<> discard(std::vector<std::string> files) {
    std::erase(files, "");
    if (files.empty()) co_return;
    co_await disk_.threads.run([&] {
      for (const std::string& file : files) {
        if (const auto removed = files_.remove(file); !removed) {
          log::warning("{}", removed.error().message);
        }
      }
      return true;
    });
  }

  // A crash can leave a file whose row was not yet added, or already removed.
  void sweep(const std::stop_token& stop) {
    const Result<> swept = database_->read_blocking([&](Sqlite& db) {
      return files_.sweep([&](std::string_view file) -> Result<bool> {
        if (stop.stop_requested()) return fail(kSlowDown, "stopping");
        return TRY(db.number("SELECT 1 FROM objects WHERE file = ?", {file})) == 1;
      });
    });
    if (!swept && !stop.stop_requested()) log::warning("{}", swept.error().message);
  }

  const LocalStoreOptions options_;
  memory::DiskAccess disk_;
  std::unique_ptr<Database> database_;
  BodyFiles files_;
  KeyFilter keys_;  // Has a key before its row is committed, and until after the row is gone.
  std::jthread sweeper_;
};

}  // namespace

Result<std::unique_ptr<DurableStore>> open_local_store(const LocalStoreOptions& options,
                                                       memory::DiskAccess disk) {
  const Path index = options.directory / "index.sqlite";
  TRY(make_directory(options.directory / "bodies"));
  // With a new index, the sweep would take every body for an orphan.
  if (std::error_code ignored;
      !exists(index, ignored) && !TRY(list_directory(options.directory / "bodies")).empty()) {
    return fail(kInternalError, "{} is missing, though the folder beside it holds bodies",
                index.string());
  }
  auto database = TRY(Database::open(index, kVersion, kSchema, disk.threads));
  KeyFilter keys;
  TRY(database->read_blocking([&](Sqlite& db) {
    return db.run("SELECT bucket, key FROM objects", {}, [&](const Sqlite::Row& row) {
      keys.add(row.bytes(0), row.bytes(1));
      return true;
    });
  }));
  return std::make_unique<LocalStore>(options, std::move(database), std::move(keys), disk);
}

}  // namespace layover::store
