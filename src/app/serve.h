#pragma once

#include "app/config.h"

namespace layover::app {

// Runs a node until SIGTERM or SIGINT. Blocks.
Result<> serve(Config config);

}  // namespace layover::app
