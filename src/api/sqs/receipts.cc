// The actions that take receipt handles.

#include "api/sqs/batch.h"

namespace layover::api::sqs {
namespace {

EntryResults as_entry_results(const std::vector<Result<>>& outcomes) {
  EntryResults results(outcomes.size());
  for (size_t i = 0; i < outcomes.size(); ++i) {
    if (!outcomes[i]) results[i] = Failure(outcomes[i].error());
  }
  return results;
}

Async<EntryResults> delete_entries(const Call& call, std::vector<Parameters> entries) {
  std::string name = CO_TRY(call.queue_name());
  std::vector<std::string> receipts;
  receipts.reserve(entries.size());
  for (const Parameters& entry : entries) {
    receipts.push_back(CO_TRY(entry.required_text("ReceiptHandle")));
  }
  co_return as_entry_results(
      CO_TRY(co_await call.services.queues.erase(std::move(name), std::move(receipts))));
}

Async<EntryResults> change_entries(const Call& call, std::vector<Parameters> entries) {
  std::string name = CO_TRY(call.queue_name());
  std::vector<queue::VisibilityChange> changes;
  for (const Parameters& entry : entries) {
    const auto visibility = CO_TRY(entry.seconds("VisibilityTimeout", queue::kLongestVisibility));
    if (!visibility) {
      co_return fail(queue::kMissingParameter,
                     "The request must contain the parameter VisibilityTimeout.");
    }
    changes.emplace_back(CO_TRY(entry.required_text("ReceiptHandle")), *visibility);
  }
  co_return as_entry_results(
      CO_TRY(co_await call.services.queues.change_visibility(std::move(name), std::move(changes))));
}

}  // namespace

Async<Answer> delete_message(const Call& call) {
  return run_single(call, delete_entries);
}

Async<Answer> delete_message_batch(const Call& call) {
  return run_batch(call, delete_entries);
}

Async<Answer> change_message_visibility(const Call& call) {
  return run_single(call, change_entries);
}

Async<Answer> change_message_visibility_batch(const Call& call) {
  return run_batch(call, change_entries);
}

}  // namespace layover::api::sqs
