#pragma once

#include "api/sqs/call.h"

// An action on messages is written once, for a list of entries, and comes in two forms.
namespace layover::api::sqs {

using EntryResults = std::vector<Result<json::object>>;
using EntriesAction = Async<EntryResults> (*)(const Call& call, std::vector<Parameters> entries);

// The request itself is the one entry, and that entry's error is the request's.
Async<Answer> run_single(const Call& call, EntriesAction action);

// Up to ten entries with distinct ids, each of which succeeds or fails by itself.
Async<Answer> run_batch(const Call& call, EntriesAction action);

}  // namespace layover::api::sqs
