#pragma once

#include "app/config.h"

// What this machine allows.
namespace layover::app {

// The configured limit; else a quarter of RAM or of the cgroup's limit, and no more than tmpfs has
// room for. `arena` is the arena's file, which may exist already.
Result<uint64_t> memory_limit(const Config& config, const Path& arena);

// Raises the limit on open files, and gives how many connections it leaves room for.
size_t connection_room();

std::string host_name();

}  // namespace layover::app
