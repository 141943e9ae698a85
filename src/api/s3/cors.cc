#include "api/s3/call.h"

namespace layover::api::s3 {

net::Response preflight(const net::Request& request, Access access) {
  net::Response response{
      .headers = {{"Access-Control-Allow-Origin", "*"}, {"Access-Control-Max-Age", "3600"}}};
  response.headers.add("Access-Control-Allow-Methods",
                       access == Access::kUploadsOnly ? "PUT" : "GET, HEAD, PUT, POST, DELETE");
  if (const auto wanted = request.headers.find("access-control-request-headers")) {
    response.headers.add("Access-Control-Allow-Headers", *wanted);
  }
  return response;
}

void allow_origin(const net::Request& request, net::Response& response) {
  if (!request.headers.has("origin")) return;
  response.headers.add("Access-Control-Allow-Origin", "*");
  response.headers.add("Access-Control-Expose-Headers", "ETag, *");
}

}  // namespace layover::api::s3
