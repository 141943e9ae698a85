#pragma once

#include <vector>

#include "aws/s3_client.h"
#include "base/units.h"
#include "store/object_store.h"

namespace layover::store {

// Gets one object's bytes into S3: in one PUT, or if it is large in parts that go side by side.
//
// Threads: one. Await `clean_up` before destroying it.
class RemoteUpload {
 public:
  static constexpr uint64_t kLargestInOnePut = 64 * kMiB;

  // `write` outlives it. `bucket` is S3's.
  RemoteUpload(aws::S3Client& s3, std::string bucket, const Write& write)
      : s3_(s3), bucket_(std::move(bucket)), write_(write) {}

  // Makes the object appear if `condition`, an If-Match or If-None-Match header, holds. It can be
  // tried again with another condition, and parts are not sent twice.
  Async<> commit(net::Field condition);

  // Gives up parts that never became an object, which S3 would go on billing.
  Task<> clean_up();

 private:
  struct Part {
    memory::ByteRange range;
    std::string crc32c;
    std::string etag;
  };

  net::OutgoingRequest request(std::string method, const net::Fields& query = {}) const;
  Async<> send_parts();
  Task<> keep_sending_parts();
  Async<> send_part(size_t index);

  aws::S3Client& s3_;
  std::string bucket_;
  const Write& write_;
  std::string upload_id_;
  std::vector<Part> parts_;
  size_t next_part_ = 0;
  Result<> parts_sent_;
};

}  // namespace layover::store
