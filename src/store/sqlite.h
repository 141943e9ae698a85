#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string_view>
#include <variant>

#include "base/file.h"

struct sqlite3;
struct sqlite3_stmt;

namespace layover::store {

// One connection to an SQLite database. Calls block. Threads: one at a time.
class Sqlite {
 public:
  // Text is bound and read as a BLOB, which sorts by its bytes and may hold any of them.
  using Value = std::variant<std::nullptr_t, int64_t, std::string_view>;

  class Row {
   public:
    explicit Row(sqlite3_stmt* statement) : statement_(statement) {}

    int64_t number(int column) const;
    std::string_view bytes(int column) const;  // Empty for NULL; valid until the next row.

   private:
    sqlite3_stmt* statement_;
  };

  // Returns whether it wants another row.
  using RowVisitor = std::function<Result<bool>(const Row&)>;

  static Result<Sqlite> open(const Path& path);

  // One statement, which is prepared once. `sql` is a literal.
  Result<> run(const char* sql, std::initializer_list<Value> values = {},
               const RowVisitor& visit = {});

  // The first column of the first row, or 0.
  Result<int64_t> number(const char* sql, std::initializer_list<Value> values = {});

  Result<> run_script(const char* sql);

 private:
  struct Close {
    void operator()(sqlite3* database) const;
    void operator()(sqlite3_stmt* statement) const;
  };

  Failure failure() const;

  std::unique_ptr<sqlite3, Close> database_;
  std::map<const char*, std::unique_ptr<sqlite3_stmt, Close>> statements_;
};

}  // namespace layover::store
