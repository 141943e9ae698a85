#include "memory/spool.h"

#include <fcntl.h>

namespace layover::memory {

Result<std::shared_ptr<SpoolBody>> Spool::create() {
  TRY(require_free_space(options_.directory, options_.min_free_bytes));
  return std::make_shared<SpoolBody>(TRY(File::open(options_.directory, O_RDWR | O_TMPFILE)),
                                     *this);
}

SpoolBody::~SpoolBody() {
  // Closing a nameless file frees its blocks, which waits for the disk.
  disk_.threads.submit([file = std::move(file_)] {});
}

Result<> SpoolBody::append(std::string_view bytes) {
  if (!lease_.try_grow(bytes.size())) return fail(kSlowDown, "memory and the disk spool are full");
  TRY(require_free_space(spool_.options_.directory, spool_.options_.min_free_bytes + bytes.size()));
  TRY(file_.write_at(size_, bytes));
  size_ += bytes.size();
  return ok();
}

}  // namespace layover::memory
