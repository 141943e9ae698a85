#pragma once

#include "landing/zone.h"

namespace layover::landing {

// Names an upload, commits it and queues its event. A retry changes nothing, and gets the same
// answer. The caller keeps `zone` and `bay` alive.
Async<store::ObjectInfo> land(Zone& zone, Bay& bay, store::Write write);

// Checks `precondition` against what a read of the key would give. The key's lock is held.
Async<> check_precondition(Zone& zone, Bay& bay, store::ObjectName name,
                           store::Precondition precondition);

}  // namespace layover::landing
