#pragma once

#include <atomic>

#include "api/admin/metrics.h"
#include "net/handler.h"

namespace layover::api::admin {

inline constexpr std::string_view kPrefix = "/_layover/";
inline constexpr std::string_view kReadyPath = "/_layover/ready";

// Layover's own calls. Threads: any.
class AdminApi {
 public:
  explicit AdminApi(Observed observed) : observed_(observed) {}

  // The caller keeps `request` alive.
  Task<net::Response> handle(const net::Request& request);

  // From now on `ready` fails.
  void begin_stopping() { stopping_ = true; }

 private:
  Observed observed_;
  std::atomic<bool> stopping_ = false;
};

}  // namespace layover::api::admin
