#pragma once

#include "app/config.h"

namespace layover::app {

// Runs a node until SIGTERM or SIGINT. Blocks.
Result<> serve(ConfigSource source);

// Prints what the settings come to, without secrets.
Result<> check_config(const ConfigSource& source);

}  // namespace layover::app
