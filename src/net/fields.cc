#include "net/fields.h"

#include <algorithm>

#include "base/encoding.h"
#include "base/text.h"

namespace layover::net {

Result<Fields> Fields::parse_query(std::string_view query) {
  constexpr size_t kMostFields = 2000;
  Fields fields;
  for (const std::string_view pair : split(query, '&')) {
    auto name = form_decode(cut(pair, '=').first);
    auto value = form_decode(cut(pair, '=').second);
    if (!name || !value) return fail(kInvalidArgument, "a parameter has a broken % escape");
    if (fields.fields_.size() == kMostFields) {
      return fail(kInvalidArgument, "there are over {} parameters", kMostFields);
    }
    fields.fields_.emplace_back(std::move(*name), std::move(*value));
  }
  return fields;
}

std::optional<std::string_view> Fields::find(std::string_view name) const {
  const auto field = std::ranges::find(fields_, name, &Field::first);
  if (field == fields_.end()) return std::nullopt;
  return field->second;
}

std::string Fields::to_query() const {
  std::string query;
  for (const auto& [name, value] : fields_) {
    if (!query.empty()) query += '&';
    query.append(url_encode(name)).append("=").append(url_encode(value));
  }
  return query;
}

bool is_header_name(std::string_view text) {
  return is_word(text, "!#$%&'*+-.^_`|~");
}

bool is_header_value(std::string_view text) {
  return std::ranges::none_of(text,
                              [](unsigned char c) { return (c < 0x20 && c != '\t') || c == 0x7f; });
}

}  // namespace layover::net
