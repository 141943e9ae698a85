#include "store/object_store.h"

namespace layover::store {

Object open_object(const Read& read, ObjectInfo info, const memory::Body& body) {
  Object object{std::move(info), resolve(read.range, body.size())};
  if (object.range && !read.info_only) object.body = body.read(*object.range);
  return object;
}

}  // namespace layover::store
