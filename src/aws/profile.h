#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/result.h"

namespace layover::aws {

// A profile's settings, by their lower-case names.
using Profile = std::map<std::string, std::string, std::less<>>;

// From the shared config and credentials files, of which the second wins. Nothing if neither has
// that profile. Blocks.
Result<std::optional<Profile>> read_profile(std::string_view name);

}  // namespace layover::aws
