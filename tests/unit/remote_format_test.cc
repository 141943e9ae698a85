#include "store/remote_format.h"

#include "app/bucket_config.h"
#include "base/codec.h"
#include "support.h"

namespace layover::store {
namespace {

TEST(RemoteFormat, GivesBackWhatWasStoredWhateverRoomTheMetadataLeaves) {
  for (const size_t metadata_bytes : {0, 1700, 1900, 2047}) {
    for (const char* cache_control : {"", "max-age=5, private"}) {
      SCOPED_TRACE(fmt::format("{} bytes, {}", metadata_bytes, cache_control));
      ObjectInfo info{.size = 7,
                      .etag = std::string(32, 'e'),
                      .modified = FakeClock().now() + 123ms,
                      .headers = {{"content-type", "video/mp2t"},
                                  {"x-amz-meta-a", std::string(metadata_bytes, 'x')}},
                      .checksum = {{digest::ChecksumKind::kSha256, std::string(32, '\xff')}},
                      .stamp = {{Id::random(), UINT64_MAX - 1}}};
      if (*cache_control != '\0') info.headers["cache-control"] = cache_control;
      net::Fields headers = to_remote_headers(info);
      size_t counted_by_s3 = 0;
      for (const auto& [name, value] : headers) {
        if (name.starts_with(kMetadataPrefix)) {
          counted_by_s3 += name.size() - kMetadataPrefix.size() + value.size();
        }
      }
      EXPECT_LE(counted_by_s3, 2048U);
      headers.add("etag", "\"another-2\"");
      EXPECT_EQ(encode(must(from_remote_headers(headers, 7))), encode(info));
    }
  }
}

TEST(RemoteFormat, AnotherWritersObjectHasNoStampAndALaterVersionIsRefused) {
  const ObjectInfo foreign = must(from_remote_headers(
      {{"etag", "\"abc\""}, {"last-modified", "Sat, 02 Jan 2027 07:00:55 GMT"}}, 1));
  EXPECT_FALSE(foreign.stamp);
  EXPECT_EQ(foreign.etag, "abc");
  EXPECT_EQ(foreign.modified, FakeClock().now());
  EXPECT_FALSE(from_remote_headers({{"x-amz-meta-layover-id", Id::random().hex()},
                                    {"x-amz-meta-layover-sequencer", "1"},
                                    {"x-amz-meta-layover-info", "version=2"}},
                                   1));
}

TEST(Region, ComesFromTheHostOfAnAwsEndpoint) {
  const std::map<std::string, std::string> cases{
      {"https://sqs.eu-west-1.amazonaws.com", "eu-west-1"},
      {"https://s3.dualstack.us-gov-east-1.amazonaws.com", "us-gov-east-1"},
      {"https://vpce-0a1b-c2.sqs.ap-south-1.vpce.amazonaws.com", "ap-south-1"},
      {"https://s3.cn-north-1.amazonaws.com.cn", "cn-north-1"},
      {"https://s3.amazonaws.com", "default"},
      {"https://minio.eu-west-1.example.com", "default"}};
  for (const auto& [url, region] : cases) {
    EXPECT_EQ(app::region_of(must(net::Endpoint::parse(url)), "default"), region);
  }
}

TEST(IsoDate, TakesTheFormsThatAwsWrites) {
  for (const char* text :
       {"2027-01-02T07:00:55Z", "2027-01-02T07:00:55.123456Z", "2027-01-02T09:00:55+02:00"}) {
    EXPECT_EQ(parse_iso_date(text), FakeClock().now()) << text;
  }
  EXPECT_EQ(parse_iso_date("2027-01-02"), std::nullopt);
}

}  // namespace
}  // namespace layover::store
