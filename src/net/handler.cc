#include "net/handler.h"

namespace layover::net {

Response Response::text(int status, std::string_view content_type, std::string content) {
  Response response{.status = status, .length = content.size()};
  response.headers.add("Content-Type", content_type);
  response.body = memory::string_body(std::move(content))->read_all();
  return response;
}

int http_status(Fault fault) {
  switch (fault) {
    case Fault::kInvalid:
      return 400;
    case Fault::kDenied:
      return 403;
    case Fault::kMissing:
      return 404;
    case Fault::kNotAllowed:
      return 405;
    case Fault::kConflict:
      return 409;
    case Fault::kGone:
      return 410;
    case Fault::kLengthRequired:
      return 411;
    case Fault::kPrecondition:
      return 412;
    case Fault::kRange:
      return 416;
    case Fault::kInternal:
      return 500;
    case Fault::kUnsupported:
      return 501;
    case Fault::kUnavailable:
      return 503;
  }
  std::unreachable();
}

}  // namespace layover::net
