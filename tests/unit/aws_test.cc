#include "aws/sign.h"
#include "aws/verify.h"
#include "base/encoding.h"
#include "base/text.h"
#include "support.h"

namespace layover::aws {
namespace {

class SignatureTest : public testing::Test {
 protected:
  // A signed PUT, as the server sees it.
  net::Request signed_put(bool presigned, std::string_view key = "cam/1.ts",
                          std::string_view service = "s3") {
    net::OutgoingRequest sent{
        .endpoint = must(net::Endpoint::parse("https://localhost")),
        .method = "PUT",
        .target = "/bucket/" + url_encode(key, UrlStyle::kPath) + "?b=%2F%20&a",
        .headers = {{"content-type", "video/mp2t"}}};
    const SigningContext context{credentials_, "eu-north-1", service, clock_.now()};
    if (presigned) {
      presign(sent, context, 1h);
    } else {
      sign(sent, context, kEmptyPayloadHash);
    }
    const auto [path, query] = cut(sent.target, '?');
    net::Request request{.method = sent.method,
                         .raw_path = std::string(path),
                         .raw_query = std::string(query),
                         .path = url_decode(path).value(),
                         .query = must(net::Fields::parse_query(query)),
                         .headers = sent.headers};
    request.headers.add("host", sent.endpoint.authority());
    return request;
  }
  std::string_view verdict(const net::Request& request) const {
    return outcome(Verifier{.keys = keys_, .clock = clock_}.verify(request, "s3"));
  }

  FakeClock clock_;
  Credentials credentials_{"camera", "the camera's secret"};
  Keyring keys_{{{credentials_.access_key, credentials_.secret_key}}};
};

net::Request with_header(net::Request request, std::string_view name, std::string_view value) {
  net::Fields headers;
  for (const auto& field : request.headers) {
    if (field.first != name) headers.add(field.first, field.second);
  }
  headers.add(name, value);
  request.headers = headers;
  return request;
}

TEST_F(SignatureTest, WhatIsSignedVerifiesWhateverTheKey) {
  for (const bool presigned : {false, true}) {
    for (const char* key : {"a//b", "a/../b", "dir/", "foo+1/50%", "bebek odası", "?&=#*~"}) {
      EXPECT_EQ(verdict(signed_put(presigned, key)), "ok") << key;
    }
    EXPECT_EQ(verdict(with_header(signed_put(presigned), "host", "localhost:443")), "ok");
    EXPECT_EQ(verdict(with_header(signed_put(presigned), "user-agent", "not signed")), "ok");
  }
}

TEST_F(SignatureTest, AnyChangeToWhatWasSignedIsRefused) {
  for (const bool presigned : {false, true}) {
    const net::Request good = signed_put(presigned);
    std::vector<net::Request> changed(3, good);
    changed[0].method = "DELETE";
    changed[1].path = changed[1].raw_path = "/bucket/other";
    changed[2].query.add("c", "1");
    changed[2].raw_query += "&c=1";
    changed.push_back(with_header(good, "host", "localhost:9000"));
    changed.push_back(with_header(good, "content-type", "text/html"));
    for (const net::Request& request : changed) {
      EXPECT_EQ(verdict(request), "SignatureDoesNotMatch");
    }
    EXPECT_EQ(verdict(with_header(good, "x-amz-copy-source", "bucket/other")), "AccessDenied");
  }
}

TEST_F(SignatureTest, NeedsTheRightKeyAndService) {
  EXPECT_EQ(verdict({.method = "GET"}), "AccessDenied");
  EXPECT_EQ(verdict(signed_put(false, "key", "sqs")), "AuthorizationHeaderMalformed");
  credentials_.secret_key = "another secret";
  EXPECT_EQ(verdict(signed_put(true)), "SignatureDoesNotMatch");
  credentials_.access_key = "stranger";
  EXPECT_EQ(verdict(signed_put(true)), "InvalidAccessKeyId");
}

TEST_F(SignatureTest, HoldsOnlyForItsTime) {
  const net::Request in_header = signed_put(false);
  const net::Request in_url = signed_put(true);
  clock_.advance(15min);
  EXPECT_EQ(verdict(in_header), "ok");
  clock_.advance(1s);
  EXPECT_EQ(verdict(in_header), "RequestTimeTooSkewed");
  clock_.advance(45min - 1s);
  EXPECT_EQ(verdict(in_url), "ok");
  clock_.advance(1s);
  EXPECT_EQ(verdict(in_url), "AccessDenied");
  clock_.advance(-2h);
  EXPECT_EQ(verdict(in_url), "AccessDenied");
}

TEST(CanonicalQuery, IsSortedEncodedAndWithoutTheSignature) {
  EXPECT_EQ(
      canonical_query({{"b", "/ "}, {"a-b", ""}, {"X-Amz-Signature", "0"}, {"a", "2"}, {"a", "1"}}),
      "a=1&a=2&a-b=&b=%2F%20");
}

}  // namespace
}  // namespace layover::aws
