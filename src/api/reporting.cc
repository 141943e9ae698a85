#include "api/reporting.h"

#include <random>

#include "base/id.h"
#include "base/log.h"
#include "base/text.h"

namespace layover::api {

std::string new_request_id() {
  thread_local std::mt19937_64 generator(hash_value(Id::random()));
  return fmt::format("{:016X}", generator());
}

Error for_client(const Error& error, std::string_view request_id) {
  if (error.code.fault == Fault::kInternal) {
    log::error("request {} failed: {}", request_id, error.message);
    return {kInternalError,
            fmt::format("the server failed; its log has the cause, under {}", request_id)};
  }
  // Clients know one name for "try again later".
  const ErrorCode code = error.code.fault == Fault::kUnavailable ? kSlowDown : error.code;
  return {code, is_xml_text(error.message) ? error.message : fmt::format("{:?}", error.message)};
}

}  // namespace layover::api
