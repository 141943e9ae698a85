#include "api/admin/admin_api.h"

namespace layover::api::admin {

Task<net::Response> AdminApi::handle(const net::Request& request) {
  const std::string_view call = std::string_view(request.path).substr(kPrefix.size());
  const auto plain = [](int status, std::string text) {
    return net::Response::text(status, "text/plain", std::move(text));
  };
  if (request.method != "GET" && request.method != "HEAD") co_return plain(405, "use GET\n");
  if (call == "health") co_return plain(200, "ok\n");
  if (call == "ready") co_return stopping_ ? plain(503, "stopping\n") : plain(200, "ready\n");
  if (call == "metrics")
    co_return net::Response::text(200, "text/plain; version=0.0.4", render_metrics(observed_));
  co_return plain(404, "there is no such call; try health, ready or metrics\n");
}

}  // namespace layover::api::admin
