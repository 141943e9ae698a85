#include <set>

#include "base/task_group.h"
#include "queue/queues.h"
#include "support.h"

namespace layover::queue {
namespace {

using Strings = std::vector<std::string>;

Strings bodies(const std::vector<Delivery>& deliveries) {
  Strings found;
  for (const Delivery& delivery : deliveries) found.push_back(delivery.message.body);
  return found;
}

class QueueTest : public testing::Test {
 protected:
  static constexpr const char* kName = "work.fifo";

  void SetUp() override {
    reopen();
    finish(queues_->create(kName, {{"FifoQueue", "true"}}));
  }
  void TearDown() override { close(); }

  void close() {
    if (queues_) run(queues_->stop());
    queues_.reset();
  }
  void reopen() {
    close();
    queues_ = must(
        Queues::open({.directory = dir_.path(), .partition_bytes = 8 * kKiB, .slack_bytes = kKiB},
                     clock_, disk().threads, std::bind_front(&QueueTest::on_deleted, this)));
  }
  Async<> on_deleted(std::string token) {
    if (owner_is_down_) co_return fail(kSlowDown, "the owner is down");
    const std::scoped_lock lock(mutex_);
    told_.push_back(std::move(token));
    co_return ok();
  }
  Strings told() {
    const std::scoped_lock lock(mutex_);
    return told_;
  }
  void maintain() { queues_->maintain(loops().next()); }

  Result<Sent> try_send(Message message, const char* name = kName) {
    return finish(queues_->send(name, {{std::move(message)}})).at(0);
  }
  // The body is the deduplication id and the token too.
  Sent send(const std::string& body, const std::string& group = "cam") {
    return must(try_send({.body = body, .group = group, .deduplication_id = body, .token = body}));
  }
  std::vector<Delivery> receive(size_t limit = 10, const char* name = kName) {
    return finish(queues_->receive(name, {.limit = limit}));
  }
  Result<> erase(const std::string& receipt, const char* name = kName) {
    return finish(queues_->erase(name, {receipt})).at(0);
  }
  size_t size() {
    const Schedule::Counts counts = must(queues_->describe(kName)).counts;
    return counts.visible + counts.in_flight + counts.delayed;
  }

  TempDir dir_;
  FakeClock clock_;
  std::atomic<bool> owner_is_down_ = false;
  std::mutex mutex_;
  Strings told_;
  std::unique_ptr<Queues> queues_;
};

struct ModelMessage {
  std::string body;
  std::string group;
  Time visible_at;
  int receives = 0;
  std::string receipt;
};

// Whole groups, the one with the oldest message first, and none that has a message in flight.
std::vector<ModelMessage*> due(std::list<ModelMessage>& messages, size_t limit, Time now) {
  std::set<std::string> closed;
  for (const ModelMessage& message : messages) {
    if (message.visible_at > now) closed.insert(message.group);
  }
  std::vector<ModelMessage*> found;
  for (const ModelMessage& head : messages) {
    if (!closed.insert(head.group).second) continue;
    for (ModelMessage& message : messages) {
      if (message.group == head.group && found.size() < limit) found.push_back(&message);
    }
  }
  return found;
}

TEST_F(QueueTest, RandomOperationsFollowAFifoModel) {
  Random random;
  std::list<ModelMessage> model;
  Strings deleted;
  for (int step = 0; step < 1200; ++step) {
    SCOPED_TRACE(step);
    const uint64_t action = random.below(100);
    const Time now = clock_.now();
    std::vector<std::list<ModelMessage>::iterator> received;
    for (auto message = model.begin(); message != model.end(); ++message) {
      if (message->receives > 0) received.push_back(message);
    }
    if (action < 22) {
      const ModelMessage& message =
          model.emplace_back(std::to_string(step), std::to_string(random.below(4)));
      send(message.body, message.group);
    } else if (action < 45) {
      const size_t limit = 1 + random.below(6);
      const auto expected = due(model, limit, now);
      const auto deliveries = receive(limit);
      ASSERT_EQ(deliveries.size(), expected.size());
      for (size_t i = 0; i < expected.size(); ++i) {
        ASSERT_EQ(deliveries[i].message.body, expected[i]->body);
        ASSERT_EQ(deliveries[i].slot.receives, ++expected[i]->receives);
        expected[i]->visible_at = now + 30s;
        expected[i]->receipt = deliveries[i].receipt;
      }
    } else if (action < 75 && !received.empty()) {
      const auto message = random.pick(received);
      ASSERT_EQ(erase(message->receipt).has_value(), message->visible_at > now);
      if (message->visible_at <= now) continue;
      deleted.push_back(message->body);
      model.erase(message);
    } else if (action < 85 && !received.empty()) {
      const auto message = random.pick(received);
      const Duration visibility = 20s * random.below(3);
      const auto changed =
          finish(queues_->change_visibility(kName, {{message->receipt, visibility}}));
      ASSERT_EQ(changed.at(0).has_value(), message->visible_at > now);
      if (changed[0]) message->visible_at = now + visibility;
    } else if (action < 97) {
      clock_.advance(5s * random.below(4));
      maintain();
      must(queues_->journal().reclaim());
    } else {
      reopen();
    }
    ASSERT_EQ(size(), model.size());
    ASSERT_EQ(static_cast<ptrdiff_t>(must(queues_->describe(kName)).counts.in_flight),
              std::ranges::count_if(
                  model, [&](const auto& message) { return message.visible_at > clock_.now(); }));
  }
  close();
  EXPECT_EQ(told(), deleted);
}

TEST_F(QueueTest, ANewMessageDoesNotUnlockItsGroup) {
  send("a");
  const auto held = receive();
  send("b");
  send("other", "door");
  EXPECT_EQ(bodies(receive()), Strings{"other"});
  reopen();
  EXPECT_TRUE(receive().empty());
  must(erase(held.at(0).receipt));
  EXPECT_EQ(bodies(receive()), Strings{"b"});
}

TEST_F(QueueTest, AStaleOrForeignReceiptDeletesNothing) {
  send("a");
  const std::string stale = receive().at(0).receipt;
  clock_.advance(30s);
  const std::string fresh = receive().at(0).receipt;
  finish(queues_->pin("other.fifo"));
  EXPECT_EQ(outcome(erase(stale)), "InvalidParameterValue");
  EXPECT_EQ(outcome(erase("nonsense")), "ReceiptHandleIsInvalid");
  EXPECT_EQ(outcome(erase(fresh, "other.fifo")), "ReceiptHandleIsInvalid");
  EXPECT_EQ(size(), 1U);
}

TEST_F(QueueTest, DeduplicationOutlivesDeletionAndARestartAndEndsAfterFiveMinutes) {
  const Sent first = send("a");
  must(erase(receive().at(0).receipt));
  clock_.advance(5min - 1ms);
  reopen();
  EXPECT_EQ(send("a").id, first.id);
  EXPECT_EQ(size(), 0U);
  clock_.advance(1ms);
  EXPECT_GT(send("a").sequence, first.sequence);
  EXPECT_EQ(size(), 1U);
}

TEST_F(QueueTest, DeduplicationCanGoByContentAndByGroup) {
  finish(queues_->set_attributes(
      kName, {{"ContentBasedDeduplication", "true"}, {"DeduplicationScope", "messageGroup"}}));
  for (const char* group : {"x", "x", "y"}) must(try_send({.body = "same", .group = group}));
  EXPECT_EQ(size(), 2U);
}

TEST_F(QueueTest, RetentionDropsOldMessagesWithoutTellingTheirTokens) {
  finish(queues_->set_attributes(kName, {{"MessageRetentionPeriod", "60"}}));
  send("old");
  clock_.advance(31s);
  send("young");
  clock_.advance(30s);
  maintain();
  reopen();
  EXPECT_EQ(bodies(receive()), Strings{"young"});
  EXPECT_TRUE(told().empty());
}

TEST_F(QueueTest, ADeadLetterUnblocksItsGroupAndKeepsWhatItsTokenStandsFor) {
  finish(queues_->pin("dead.fifo"));
  finish(queues_->set_attributes(
      kName,
      {{"RedrivePolicy",
        R"({"deadLetterTargetArn":"arn:aws:sqs:us-east-1:0:dead.fifo","maxReceiveCount":2})"}}));
  send("poison");
  send("next");
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_EQ(bodies(receive(1)), Strings{"poison"});
    clock_.advance(30s);
  }
  EXPECT_EQ(bodies(receive(1)), Strings{"next"});
  reopen();
  const auto dead = receive(10, "dead.fifo");
  ASSERT_EQ(bodies(dead), Strings{"poison"});
  must(erase(dead[0].receipt, "dead.fifo"));
  close();
  EXPECT_TRUE(told().empty());
}

TEST_F(QueueTest, ATokenIsToldOnceItsOwnerIsBack) {
  send("a");
  owner_is_down_ = true;
  must(erase(receive().at(0).receipt));
  EXPECT_EQ(size(), 0U);
  owner_is_down_ = false;
  EXPECT_TRUE(eventually([&] {
    maintain();
    return told() == Strings{"a"};
  }));
}

TEST_F(QueueTest, AnUntoldTokenIsToldAfterARestartAndThenForgotten) {
  send("a");
  owner_is_down_ = true;
  must(erase(receive().at(0).receipt));
  reopen();
  owner_is_down_ = false;
  maintain();
  EXPECT_TRUE(eventually([&] { return told() == Strings{"a"}; }));
  reopen();
  EXPECT_EQ(size(), 0U);
  EXPECT_EQ(queues_->journal().stats().entries, 1U);  // The queue's definition.
}

TEST_F(QueueTest, LongPollsOnSeveralThreadsEachGetOneMessage) {
  std::array<Strings, 6> got;
  TaskGroup receivers;
  for (Strings& slot : got) {
    receivers.spawn(loops().next(), [](Queues* queues, Strings* into) -> Task<> {
      *into = bodies(must(co_await queues->receive(kName, {.wait = 20s})));
    }(queues_.get(), &slot));
  }
  for (size_t i = 0; i < got.size(); ++i) send(std::to_string(i), std::to_string(i));
  run(receivers.join());
  std::ranges::sort(got);
  for (size_t i = 0; i < got.size(); ++i) EXPECT_EQ(got.at(i), Strings{std::to_string(i)});
}

TEST_F(QueueTest, AStandardQueueDelaysAndHasNoGroupsToLock) {
  finish(queues_->create("plain", {}));
  finish(queues_->send("plain", {{{.body = "late"}, 10s}, {{.body = "a"}}, {{.body = "b"}}}));
  reopen();
  EXPECT_EQ(bodies(receive(1, "plain")), Strings{"a"});
  EXPECT_EQ(bodies(receive(10, "plain")), Strings{"b"});
  clock_.advance(10s);
  EXPECT_EQ(bodies(receive(10, "plain")), Strings{"late"});
}

TEST_F(QueueTest, AQueueThatIsMadeAgainStartsEmptyAndAPinnedOneStays) {
  send("a");
  finish(queues_->destroy(kName));
  EXPECT_EQ(outcome(queues_->describe(kName)), "QueueDoesNotExist");
  reopen();
  finish(queues_->pin(kName));
  EXPECT_EQ(size(), 0U);
  send("a");
  EXPECT_EQ(size(), 1U);
  EXPECT_EQ(outcome(run(queues_->destroy(kName))), "InvalidParameterValue");
}

TEST_F(QueueTest, RefusesWhatSqsRefuses) {
  const std::vector<std::pair<Message, std::string_view>> cases{
      {{.group = "g", .deduplication_id = "d"}, "MissingParameter"},
      {{.body = "b", .deduplication_id = "d"}, "MissingParameter"},
      {{.body = "b", .group = "g"}, "InvalidParameterValue"},
      {{.body = "b", .group = "a b", .deduplication_id = "d"}, "InvalidParameterValue"},
      {{.body = "\x01", .group = "g", .deduplication_id = "d"}, "InvalidMessageContents"},
      {{.body = std::string(kMiB + 1, 'x'), .group = "g", .deduplication_id = "d"},
       "InvalidParameterValue"},
  };
  for (const auto& [message, error] : cases) EXPECT_EQ(outcome(try_send(message)), error);
  EXPECT_EQ(size(), 0U);
}

}  // namespace
}  // namespace layover::queue
