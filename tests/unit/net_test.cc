#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "net/chunked.h"
#include "net/head.h"
#include "support.h"
#include "text_source.h"

namespace layover::net {
namespace {

using Ending = ChunkedSource::Ending;

RC_GTEST_PROP(ChunkedSource, DecodesAnySplitAndLeavesTheNextRequest,
              (const std::vector<std::string>& chunks, const std::vector<uint8_t>& cuts)) {
  std::string framed;
  std::string data;
  for (const std::string& chunk : chunks) {
    if (!chunk.empty()) framed += fmt::format("{:x};name=value\r\n{}\r\n", chunk.size(), chunk);
    data += chunk;
  }
  std::vector<size_t> steps{1};
  for (const uint8_t cut : cuts) steps.push_back(1 + cut);
  TextSource source(framed + "0\r\nX-Sum: abc\r\n\r\nnext", steps);
  Lookahead input(source);
  ChunkedSource body(input, Ending::kEmptyLine);
  RC_ASSERT(finish(read_all(body, kMiB)) == data);
  RC_ASSERT(std::string(body.trailers().get("x-sum")) == "abc");
  RC_ASSERT(finish(read_all(input, kMiB)) == "next");
}

// The data and the trailer "sum", or the error's name.
std::string decoded(const std::string& framed, Ending ending, size_t step = SIZE_MAX) {
  TextSource source(framed, {step});
  Lookahead input(source);
  ChunkedSource body(input, ending);
  const auto data = run(read_all(body, kMiB));
  return data ? fmt::format("{}{}", *data, body.trailers().get("sum")) : std::string(outcome(data));
}

TEST(ChunkedSource, TakesEachWayThatClientsEndAwsChunked) {
  for (const char* end : {"sum:!\r\n\r\n", "sum:!\n\r\n\r\n", "sum:!\r\n"}) {
    for (size_t step = 1; step < 30; ++step) {
      EXPECT_EQ(decoded(std::string("2\r\nab\r\n0\r\n") + end, Ending::kEndOfSource, step), "ab!")
          << step;
    }
  }
}

TEST(ChunkedSource, ABodyCutAtAnyByteIsIncomplete) {
  const std::string whole = "2\r\nab\r\nA\r\n0123456789\r\n0\r\nsum:!\r\n\r\n";
  EXPECT_EQ(decoded(whole, Ending::kEmptyLine), "ab0123456789!");
  for (size_t size = 0; size < whole.size(); ++size) {
    EXPECT_EQ(decoded(whole.substr(0, size), Ending::kEmptyLine), "IncompleteBody") << size;
  }
}

TEST(ChunkedSource, RefusesBadFraming) {
  std::string many_trailers = "0\r\n";
  for (int i = 0; i < 20; ++i) many_trailers += "a:b\r\n";
  for (const std::string& framed : std::vector<std::string>{
           "zz\r\n", "-1\r\n", "\r\n", "1\na\r\n", "1\r\nab\r\n", "10000000000000000\r\n",
           "0\r\nno colon\r\n\r\n", "1;" + std::string(2000, 'x'), many_trailers}) {
    EXPECT_EQ(decoded(framed, Ending::kEmptyLine), "InvalidRequest") << framed;
  }
}

Result<Head> head_of(const std::string& text, size_t step = SIZE_MAX) {
  TextSource source(text, {step});
  Lookahead input(source);
  return run(read_request_head(input));
}

TEST(Head, IsReadInAnySplitAndLeavesTheBody) {
  for (size_t step = 1; step < 70; ++step) {
    TextSource source("\r\nPUT /b/a%20b?x HTTP/1.1\r\nHost:  h \r\nContent-Length: 4\r\n\r\nbody",
                      {step});
    Lookahead input(source);
    const Head head = finish(read_request_head(input));
    EXPECT_EQ(head.method, "PUT");
    EXPECT_EQ(head.target, "/b/a%20b?x");
    EXPECT_EQ(head.headers.get("host"), "h");
    EXPECT_EQ(head.content_length, 4U);
    EXPECT_TRUE(head.keep_alive);
    EXPECT_EQ(finish(read_all(input, kKiB)), "body");
  }
}

TEST(Head, MayFillItsLimitAndNoMore) {
  const std::string start = "GET / HTTP/1.1\r\nx: ";
  const std::string filler(kMaxHeadBytes - start.size() - 4, 'a');
  for (const size_t step : {97, 100'000}) {
    EXPECT_EQ(outcome(head_of(start + filler + "\r\n\r\n", step)), "ok");
    EXPECT_EQ(outcome(head_of(start + filler + "a\r\n\r\n", step)), kHeadTooLarge.name);
  }
}

TEST(Head, RefusesWhatIsMalformedOrFramedInTwoWays) {
  for (const std::string headers :
       {"no colon", "bad name: x", "content-length: -1", "content-length: 1\r\ncontent-length: 2",
        "content-length: 1\r\ntransfer-encoding: chunked",
        "transfer-encoding: chunked\r\ncontent-length: 1", "transfer-encoding: gzip"}) {
    EXPECT_EQ(outcome(head_of("PUT / HTTP/1.1\r\n" + headers + "\r\n\r\n")), "InvalidRequest")
        << headers;
  }
  for (const char* text : {"GET / HTTP/1.1\n\n", "\x16\x03\x01", "GET /\r\n\r\n"}) {
    EXPECT_EQ(outcome(head_of(text)), "InvalidRequest") << text;
  }
  EXPECT_EQ(outcome(head_of("GET / HTTP/1.1\r\n")), "ConnectionFailed");
}

TEST(Head, LeavesOutAValueThatWouldBreakItsLine) {
  std::string head;
  append_headers(head, {{"a", "1\r\nb: 2"}, {"c", "3"}});
  EXPECT_EQ(head, "c: 3\r\n");
}

}  // namespace
}  // namespace layover::net
