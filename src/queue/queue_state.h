#pragma once

#include "queue/queues.h"

// Shared by the files that make up Queues.
namespace layover::queue {

// The numbers are stored.
enum class Role : uint8_t {
  kDefinition = 1,  // The payload is a Definition.
  kMessage = 2,     // The payload is a Message.
  kDeleted = 3,     // A message whose token is still to be told.
};

// The journal's note on an entry.
struct EntryState {
  Time visible_at;
  Time first_received;
  uint32_t queue = 0;
  uint16_t receives = 0;
  Role role = Role::kMessage;
  uint8_t has_token = 0;
};

struct Queues::Queue {
  journal::Note note_of(const Slot& slot, Role role = Role::kMessage) const {
    return journal::Note::of(EntryState{slot.visible_at, slot.first_received, number, slot.receives,
                                        role, static_cast<uint8_t>(slot.has_token)});
  }

  uint32_t number = 0;
  journal::EntryId entry = 0;  // Of its definition; 0 if it has none.
  Definition definition;
  Settings settings;
  Schedule schedule;
  std::list<Latch> receivers;
  bool pinned = false;
};

}  // namespace layover::queue
