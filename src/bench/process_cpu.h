#pragma once

#include <chrono>
#include <span>

#include "base/result.h"

namespace layover::bench {

// The CPU time, user and system, that these processes and their living descendants have used.
Result<std::chrono::nanoseconds> process_tree_cpu(std::span<const int> pids);

}  // namespace layover::bench
