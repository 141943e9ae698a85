#include "net/head.h"

#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>

#include "base/text.h"

namespace layover::net {
namespace {

namespace http = boost::beast::http;
using boost::beast::error_code;
using boost::beast::string_view;

// Beast checks the syntax and the framing headers. It is never shown a body.
template <bool kIsRequest>
class HeadParser final : public http::basic_parser<kIsRequest> {
 public:
  explicit HeadParser(Head& head) : head_(head) {
    this->header_limit(kMaxHeadBytes);
    this->body_limit(std::numeric_limits<uint64_t>::max());
  }

 private:
  void on_request_impl(http::verb /*verb*/, string_view method, string_view target, int /*version*/,
                       error_code& /*error*/) override {
    head_.method = method;
    head_.target = target;
  }

  void on_response_impl(int status, string_view /*reason*/, int /*version*/,
                        error_code& /*error*/) override {
    head_.status = status;
  }

  void on_field_impl(http::field field, string_view name, string_view value,
                     error_code& error) override {
    if (field == http::field::transfer_encoding && !iequals(value, "chunked")) {
      error = http::error::bad_transfer_encoding;
    }
    head_.headers.add(to_lower(name), value);
  }

  void on_header_impl(error_code& /*error*/) override {}
  void on_body_init_impl(const boost::optional<uint64_t>& /*length*/,
                         error_code& /*error*/) override {}
  size_t on_body_impl(string_view /*body*/, error_code& /*error*/) override { return 0; }
  void on_chunk_header_impl(uint64_t /*size*/, string_view /*extensions*/,
                            error_code& /*error*/) override {}
  size_t on_chunk_body_impl(uint64_t /*left*/, string_view /*body*/,
                            error_code& /*error*/) override {
    return 0;
  }
  void on_finish_impl(error_code& /*error*/) override {}

  Head& head_;
};

// Buffers a whole head, and gives its size. Beast's own limit counts only what it has not parsed.
Async<size_t> buffer_head(Lookahead& input) {
  for (size_t searched = 0;;) {
    // Some clients send an empty line after a body.
    if (searched <= 2 && input.buffered().starts_with("\r\n")) input.consume(2);
    const std::string_view held = input.buffered().substr(0, kMaxHeadBytes);
    const size_t from = searched - std::min<size_t>(searched, 3);
    const size_t end = held.find("\r\n\r\n", from);
    if (end != std::string_view::npos) co_return end + 4;
    if (held.starts_with('\x16')) {
      co_return fail(kInvalidRequest, "this port speaks http, not https");
    }
    if (held.find("\n\n", from) != std::string_view::npos) {
      co_return fail(kInvalidRequest, "malformed HTTP: lines must end in CRLF");
    }
    if (held.size() == kMaxHeadBytes) {
      co_return fail(kHeadTooLarge, "the headers are larger than {}", format_size(kMaxHeadBytes));
    }
    searched = held.size();
    if (!CO_TRY(co_await input.fill(2 * kKiB))) {
      co_return fail(kConnectionFailed, "the connection closed before the headers ended");
    }
  }
}

template <bool kIsRequest>
Async<Head> read_head(Lookahead& input) {
  const size_t size = CO_TRY(co_await buffer_head(input));
  Head head;
  HeadParser<kIsRequest> parser(head);
  error_code error;
  parser.put(asio::buffer(input.buffered().data(), size), error);
  if (error) co_return fail(kInvalidRequest, "malformed HTTP: {}", error.message());
  input.consume(size);
  if (const auto length = parser.content_length()) head.content_length = *length;
  head.chunked = parser.chunked();
  head.keep_alive = parser.keep_alive();
  co_return head;
}

}  // namespace

Async<Head> read_request_head(Lookahead& input) {
  return read_head<true>(input);
}

Async<Head> read_response_head(Lookahead& input) {
  return read_head<false>(input);
}

std::string request_line(std::string_view method, std::string_view target) {
  return fmt::format("{} {} HTTP/1.1\r\n", method, target);
}

std::string status_line(int status) {
  return fmt::format("HTTP/1.1 {} {}\r\n", status,
                     std::string_view(http::obsolete_reason(http::int_to_status(status))));
}

void append_headers(std::string& head, const Fields& headers) {
  for (const auto& [name, value] : headers) {
    if (is_header_value(value)) head.append(name).append(": ").append(value).append("\r\n");
  }
}

}  // namespace layover::net
