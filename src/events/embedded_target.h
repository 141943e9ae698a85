#pragma once

#include "events/target.h"
#include "queue/queues.h"

namespace layover::events {

// A queue in this process.
class EmbeddedTarget final : public Target {
 public:
  EmbeddedTarget(queue::Queues& queues, std::string name)
      : queues_(queues), name_(std::move(name)) {}

  const std::string& name() const override { return name_; }
  Limits limits() const override { return {.batch = 64, .calls = 64}; }
  Async<std::vector<Result<>>> send(std::vector<Notice> batch) override;

 private:
  queue::Queues& queues_;
  std::string name_;
};

}  // namespace layover::events
