#include "base/result.h"

#include <cstdlib>

#include "base/log.h"

namespace layover {

void invariant_broken(const char* condition, const char* file, int line) {
  log::error("broken invariant at {}:{}: {}", file, line, condition);
  std::abort();
}

}  // namespace layover
