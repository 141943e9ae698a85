#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"

namespace layover::net {

using Field = std::pair<std::string, std::string>;

// Names and values, in the order given: a message's headers, or a decoded query or form.
// Headers that were received have lower-case names.
class Fields {
 public:
  Fields() = default;
  Fields(std::initializer_list<Field> fields) : fields_(fields) {}

  // From a query string or a form. Errors: kInvalidArgument.
  static Result<Fields> parse_query(std::string_view query);

  void add(std::string_view name, std::string_view value) { fields_.emplace_back(name, value); }

  // The first of that name.
  std::optional<std::string_view> find(std::string_view name) const;
  std::string_view get(std::string_view name) const { return find(name).value_or(""); }
  bool has(std::string_view name) const { return find(name).has_value(); }

  std::string to_query() const;

  auto begin() const { return fields_.begin(); }
  auto end() const { return fields_.end(); }
  bool empty() const { return fields_.empty(); }

 private:
  std::vector<Field> fields_;
};

// Whether the text can stand in a header as it is.
bool is_header_name(std::string_view text);
bool is_header_value(std::string_view text);

}  // namespace layover::net
