#pragma once

#include <string>

#include "base/codec.h"
#include "net/fields.h"
#include "store/object.h"

namespace layover::landing {

// One upload, as opposed to whatever its key holds.
struct UploadName {
  store::ObjectName object;
  Id id;

  // What a queue carries, for Landing::release.
  std::string token() const { return encode(*this); }

  static void fields(auto& self, auto& visit) { visit(self.object, self.id); }
};

// The URLs in events. Each allows reading one upload, and needs no other credentials.
// The key is in the query, because HTTP clients tidy up paths such as a/../b.
//
// Threads: any.
class Links {
 public:
  static constexpr std::string_view kPath = "/_layover/object";

  // `base_url` has no trailing slash.
  Links(std::string base_url, std::string secret)
      : base_url_(std::move(base_url)), secret_(std::move(secret)) {}

  std::string url(const UploadName& upload) const;

  // Errors: kAccessDenied.
  Result<UploadName> verify(const net::Fields& query) const;

 private:
  std::string signature(const UploadName& upload) const;

  std::string base_url_;
  std::string secret_;
};

}  // namespace layover::landing
