#pragma once

#include <cstdlib>
#include <string>

#include "base/text.h"

namespace layover {

// Empty if it is not set. Trimmed, since a secret that came from a file often ends in a newline.
inline std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : std::string(trim(value));
}

}  // namespace layover
