#pragma once

#include <string>
#include <vector>

#include "base/task.h"

namespace layover::events {

struct Notice {
  std::string body;
  std::string group;
  std::string id;     // The same whenever this event is sent again.
  std::string token;  // For the embedded queue: what deleting the message frees.
};

// Somewhere that events go. Threads: any.
class Target {
 public:
  struct Limits {
    size_t batch = 10;  // Events in a call.
    size_t calls = 1;   // At once.
  };

  virtual ~Target() = default;

  // Fit for a log: it holds no secret.
  virtual const std::string& name() const = 0;
  virtual Limits limits() const = 0;

  // A result for each notice, or one error for all. After an error a notice may still have arrived.
  virtual Async<std::vector<Result<>>> send(std::vector<Notice> batch) = 0;
};

}  // namespace layover::events
