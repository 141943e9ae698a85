#pragma once

#include <map>

#include "aws/s3_client.h"
#include "memory/buffer_pool.h"
#include "store/object_store.h"
#include "store/remote_upload.h"

namespace layover::store {

// S3 as the durable store. Objects keep their keys, so they can be read there without Layover.
//
// Whatever S3 answers, a caller sees kNoSuchKey, kPreconditionFailed or kSlowDown with the cause.
class RemoteStore final : public DurableStore {
 public:
  // `buckets` gives S3's name for each of ours.
  RemoteStore(aws::S3Client& s3, std::map<std::string, std::string> buckets,
              memory::BufferPool& buffers)
      : s3_(s3), buckets_(std::move(buckets)), buffers_(buffers) {}

  // Tries each kind of request once. Errors: kSlowDown if S3 is away; any other names what is
  // missing.
  Async<> check_access(std::string bucket);

  Async<ObjectInfo> put(Write write) override;
  Async<Object> get(Read read) override;
  Async<> remove(Removal removal) override;
  Async<Listing> list(ListQuery query) override;
  Async<size_t> expire(Sweep sweep) override;

  // Every listing is billed.
  Duration sweep_interval(Duration ttl) const override {
    return std::clamp<Duration>(ttl / 10, 1s, 1h);
  }

 private:
  struct Present {
    ObjectInfo info;
    std::string remote_etag;  // S3's own, in quotes.
  };

  net::OutgoingRequest request(std::string method, const ObjectName& name,
                               const net::Fields& query = {}) const;
  Async<std::optional<Present>> look(ObjectName name);
  Async<> replace_older(const Write& write, RemoteUpload& upload);
  Async<bool> remove_if(ObjectName name, std::function<Result<bool>(const ObjectInfo*)> wanted);
  Task<> expire_one(ObjectName name, Time cutoff, Result<size_t>* removed);

  aws::S3Client& s3_;
  const std::map<std::string, std::string> buckets_;
  memory::BufferPool& buffers_;
};

}  // namespace layover::store
