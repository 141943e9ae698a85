#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <deque>
#include <optional>

#include "base/clock.h"
#include "base/id.h"
#include "journal/note.h"

namespace layover::journal {

struct Memo {
  Note value;
  Time expires;

  bool operator==(const Memo&) const = default;
};

// Values that are remembered for a few minutes. They are kept in generations, each forgotten whole.
//
// Threads: one at a time.
class Memos {
 public:
  void put(const Id& key, const Memo& memo);

  // The one that was put last, unless it has expired.
  std::optional<Memo> find(const Id& key, Time now) const;

  void forget_expired(Time now);

 private:
  struct Generation {
    Time first_expiry;
    Time last_expiry;
    boost::unordered_flat_map<Id, Memo> memos;
  };

  std::deque<Generation> generations_;  // Newest first.
};

}  // namespace layover::journal
