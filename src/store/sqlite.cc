#include "store/sqlite.h"

#include <sqlite3.h>

namespace layover::store {
namespace {

int bind(sqlite3_stmt* statement, int index, const Sqlite::Value& value) {
  if (const auto* number = std::get_if<int64_t>(&value)) {
    return sqlite3_bind_int64(statement, index, *number);
  }
  if (const auto* bytes = std::get_if<std::string_view>(&value)) {
    return sqlite3_bind_blob64(statement, index, bytes->empty() ? "" : bytes->data(), bytes->size(),
                               SQLITE_STATIC);
  }
  return sqlite3_bind_null(statement, index);
}

}  // namespace

int64_t Sqlite::Row::number(int column) const {
  return sqlite3_column_int64(statement_, column);
}

std::string_view Sqlite::Row::bytes(int column) const {
  const auto* start = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return {start, static_cast<size_t>(sqlite3_column_bytes(statement_, column))};
}

void Sqlite::Close::operator()(sqlite3* database) const {
  sqlite3_close_v2(database);
}

void Sqlite::Close::operator()(sqlite3_stmt* statement) const {
  sqlite3_finalize(statement);
}

Result<Sqlite> Sqlite::open(const Path& path) {
  sqlite3* handle = nullptr;
  const int status =
      sqlite3_open_v2(path.c_str(), &handle,
                      SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
  Sqlite connection;
  connection.database_.reset(handle);
  if (status != SQLITE_OK) {
    return fail(kInternalError, "cannot open {}: {}", path.string(), sqlite3_errstr(status));
  }
  sqlite3_busy_timeout(handle, 10'000);
  return connection;
}

Result<> Sqlite::run(const char* sql, std::initializer_list<Value> values,
                     const RowVisitor& visit) {
  auto& prepared = statements_[sql];
  if (!prepared) {
    sqlite3_stmt* made = nullptr;
    if (sqlite3_prepare_v3(database_.get(), sql, -1, SQLITE_PREPARE_PERSISTENT, &made, nullptr) !=
        SQLITE_OK) {
      return failure();
    }
    prepared.reset(made);
  }
  const std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_reset)> statement(prepared.get(),
                                                                          sqlite3_reset);
  for (int index = 1; const Value& value : values) {
    if (store::bind(statement.get(), index++, value) != SQLITE_OK) return failure();
  }
  while (true) {
    const int status = sqlite3_step(statement.get());
    if (status == SQLITE_DONE) return ok();
    if (status != SQLITE_ROW) return failure();
    if (visit && !TRY(visit(Row(statement.get())))) return ok();
  }
}

Result<int64_t> Sqlite::number(const char* sql, std::initializer_list<Value> values) {
  int64_t number = 0;
  TRY(run(sql, values, [&](const Row& row) {
    number = row.number(0);
    return false;
  }));
  return number;
}

Result<> Sqlite::run_script(const char* sql) {
  if (sqlite3_exec(database_.get(), sql, nullptr, nullptr, nullptr) == SQLITE_OK) return ok();
  return failure();
}

Failure Sqlite::failure() const {
  return fail(sqlite3_errcode(database_.get()) == SQLITE_FULL ? kSlowDown : kInternalError,
              "{}: {}", sqlite3_db_filename(database_.get(), "main"),
              sqlite3_errmsg(database_.get()));
}

}  // namespace layover::store
