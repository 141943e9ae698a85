#pragma once

#include <string>

#include "landing/landing.h"
#include "memory/spool.h"
#include "queue/queues.h"

namespace layover::api::admin {

// The parts whose state is reported. All outlive the reporter.
struct Observed {
  landing::Landing& landing;
  queue::Queues& queues;
  memory::Arena& arena;
  memory::Spool& spool;
  journal::Journal& upload_journal;
};

// In Prometheus's text format.
std::string render_metrics(const Observed& observed);

}  // namespace layover::api::admin
