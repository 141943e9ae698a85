#pragma once

#include <boost/json/object.hpp>

#include "api/admin/observed.h"

// The documents of `layover status` and `layover trace`. The caller keeps `observed` alive.
namespace layover::api::admin {

Async<boost::json::object> status_document(const Observed& observed);
Async<boost::json::object> trace_document(const Observed& observed, store::ObjectName name);

}  // namespace layover::api::admin
