#include <boost/json/parse.hpp>

#include "events/event.h"
#include "events/group.h"
#include "events/publisher.h"
#include "fakes.h"
#include "queue/message.h"

namespace layover::events {
namespace {

using Strings = std::vector<std::string>;

// Its own outbox: a ticket is an index into what was enqueued.
class PublisherTest : public testing::Test, private Outbox {
 protected:
  void TearDown() override {
    target_.valve.open();
    run(publisher_.stop());
  }

  void enqueue(const std::string& group, const std::string& body) {
    std::unique_lock lock(mutex_);
    const Ticket ticket = notices_.size();
    notices_.push_back({.body = body, .group = group});
    lock.unlock();
    publisher_.enqueue(ticket, group, clock_.now());
  }
  void pass(Duration time) {
    clock_.advance(time);
    publisher_.maintain(loops().next());
    run(publisher_.stop());
  }
  Strings accepted(std::string_view group) const {
    Strings bodies;
    for (const Notice& notice : target_.accepted()) {
      if (notice.group == group) bodies.push_back(notice.body);
    }
    return bodies;
  }

  FakeClock clock_;
  FakeTarget target_;
  Valve outbox_valve_;
  std::atomic<size_t> reported_ = 0;
  std::atomic<size_t> set_aside_ = 0;
  Publisher publisher_{target_, *this, clock_};

 private:
  Async<Notice> load(Ticket ticket) override {
    CO_TRY(co_await outbox_valve_.pass());
    const std::scoped_lock lock(mutex_);
    co_return notices_.at(ticket);
  }
  void delivered(Ticket /*ticket*/) override { ++reported_; }
  void set_aside(Ticket /*ticket*/, const Error& /*cause*/) override { ++set_aside_; }

  std::mutex mutex_;
  std::vector<Notice> notices_;
};

TEST_F(PublisherTest, KeepsEachGroupInOrderThroughPartialFailures) {
  Random random;
  std::map<std::string, Strings> sent;
  for (int i = 0; i < 1000; ++i) {
    const std::string group = std::to_string(random.below(9));
    enqueue(group, sent[group].emplace_back(std::to_string(i)));
    if (random.one_in(10)) target_.refuse_groups({group, std::to_string(random.below(9))});
    clock_.advance(20ms);
    publisher_.maintain(loops().next());
    if (random.one_in(20)) run(publisher_.stop());
  }
  run(publisher_.stop());
  target_.refuse_groups({});
  pass(5s);
  for (const auto& [group, bodies] : sent) EXPECT_EQ(accepted(group), bodies);
  EXPECT_EQ(reported_, 1000U);
  for (const auto& call : target_.calls()) {
    std::set<std::string> groups;
    for (const Notice& notice : call) EXPECT_TRUE(groups.insert(notice.group).second);
  }
}

TEST_F(PublisherTest, FillsBatchesAndKeepsToTheTargetsLimits) {
  for (int i = 0; i < 20; ++i) enqueue(std::to_string(i), "event");
  target_.valve.hang();
  publisher_.maintain(loops().next());
  ASSERT_TRUE(eventually([&] { return target_.valve.held_calls() == target_.limits().calls; }));
  publisher_.maintain(loops().next());
  target_.valve.open();
  pass(0s);
  EXPECT_EQ(target_.calls().size(), 5U);
  for (const auto& call : target_.calls()) EXPECT_EQ(call.size(), target_.limits().batch);
}

TEST_F(PublisherTest, ARefusedGroupDelaysNoOther) {
  target_.refuse_groups({"stuck"});
  for (const char* body : {"1", "2"}) {
    enqueue("stuck", body);
    enqueue("fine", body);
  }
  const Latch stuck = publisher_.backlog("stuck").delivered;
  const Latch fine = publisher_.backlog("fine").delivered;
  pass(0s);
  EXPECT_TRUE(fine.is_set());
  EXPECT_FALSE(stuck.is_set());
  EXPECT_EQ(publisher_.status().pending, 2U);
  target_.refuse_groups({});
  pass(5s);
  EXPECT_TRUE(stuck.is_set());
  EXPECT_EQ(accepted("stuck"), (Strings{"1", "2"}));
}

TEST_F(PublisherTest, BacksOffDuringAnOutageAndResumesAfterIt) {
  target_.valve.refuse();
  enqueue("cam", "1");
  for (int i = 0; i < 600; ++i) pass(100ms);
  EXPECT_LT(target_.calls().size(), 30U);
  EXPECT_EQ(reported_, 0U);
  enqueue("cam", "2");
  target_.valve.open();
  pass(5s);
  EXPECT_EQ(accepted("cam"), (Strings{"1", "2"}));
}

TEST_F(PublisherTest, SetsAsideAnEventThatKeepsFailingWhileOthersGoThrough) {
  target_.refuse_groups({"stuck"});
  enqueue("stuck", "bad");
  enqueue("stuck", "next");
  const Time began = clock_.now();
  while (set_aside_ == 0 && clock_.now() < began + 10min) {
    enqueue("fine", "event");
    pass(5s);
  }
  EXPECT_EQ(set_aside_, 1U);
  EXPECT_GE(clock_.now() - began, 5min);
  target_.refuse_groups({});
  pass(5s);
  EXPECT_EQ(accepted("stuck"), Strings{"next"});
}

TEST_F(PublisherTest, AnOutageOfAnHourSetsNothingAsideAndShowsItsAge) {
  target_.valve.refuse();
  const Time began = clock_.now();
  for (int group = 0; group < 100; ++group) enqueue(std::to_string(group), "event");
  for (int i = 0; i < 720; ++i) pass(5s);
  EXPECT_EQ(publisher_.status().oldest, began);
  EXPECT_FALSE(publisher_.status().failure.empty());
  EXPECT_LT(target_.calls().size(), 800U);
  target_.valve.open();
  pass(5s);
  pass(5s);
  EXPECT_EQ(reported_, 100U);
  EXPECT_EQ(set_aside_, 0U);
  EXPECT_EQ(publisher_.status().oldest, std::nullopt);
}

TEST_F(PublisherTest, AnOutageBetweenTwoBadSpellsSetsNothingAside) {
  target_.refuse_groups({"unlucky"});
  enqueue("unlucky", "event");
  for (const bool outage : {false, true, false}) {
    outage ? target_.valve.refuse() : target_.valve.open();
    for (int i = 0; i < (outage ? 120 : 10); ++i) {
      enqueue("fine", "event");
      pass(5s);
    }
  }
  EXPECT_EQ(set_aside_, 0U);
  target_.refuse_groups({});
  pass(5s);
  EXPECT_EQ(accepted("unlucky"), Strings{"event"});
}

TEST_F(PublisherTest, ResumesWhenTheClockStepsBackDuringABackoff) {
  target_.valve.refuse();
  enqueue("cam", "1");
  pass(0s);
  target_.valve.open();
  pass(-1h);
  pass(5s);
  EXPECT_EQ(accepted("cam"), Strings{"1"});
}

TEST_F(PublisherTest, AnEventThatCannotBeLoadedIsTriedAgain) {
  outbox_valve_.refuse();
  enqueue("cam", "1");
  pass(0s);
  EXPECT_TRUE(target_.calls().empty());
  outbox_valve_.open();
  pass(5s);
  EXPECT_EQ(accepted("cam"), Strings{"1"});
}

TEST(GroupRule, TakesTheFirstParenthesesOrElseTheKey) {
  const GroupRule rule = must(GroupRule::parse(GroupRule::kFirstFolder));
  EXPECT_EQ(rule.group_of("cam/a/b.ts"), "cam");
  EXPECT_EQ(rule.group_of("loose.ts"), "loose.ts");
  EXPECT_EQ(rule.group_of("/rooted"), "/rooted");
  EXPECT_EQ(must(GroupRule::parse(R"(_(\d+)\.(ts))")).group_of("cam_42.ts"), "42");
  for (const char* pattern : {"(", "no parentheses"}) {
    EXPECT_EQ(outcome(GroupRule::parse(pattern)), "InvalidArgument");
  }
}

TEST(GroupRule, DerivesStableDistinctIdsThatSqsAccepts) {
  const GroupRule rule = must(GroupRule::parse(GroupRule::kFirstFolder));
  std::set<std::string> groups;
  for (const std::string& name : Strings{"bebek odası", "bebek%20odas%C4%B1", "\t",
                                         std::string(200, 'x'), std::string(201, 'x')}) {
    const std::string group = rule.group_of(name + "/1.ts");
    EXPECT_TRUE(queue::is_legal_id(group)) << group;
    EXPECT_EQ(rule.group_of(name + "/2.ts"), group);
    EXPECT_TRUE(groups.insert(group).second) << group;
  }
}

TEST(Event, IsJsonWithKeysEncodedAsS3Does) {
  const store::ObjectInfo info{
      .size = 5, .etag = "etag", .modified = FakeClock().now(), .stamp = {{Id::random(), 0xabc}}};
  const Strings keys{"cam/a b.ts", "cam/a+b.ts", "cam/\"ı\\\n%"};
  const Strings encoded{"cam/a+b.ts", "cam/a%2Bb.ts", "cam/%22%C4%B1%5C%0A%25"};
  for (size_t i = 0; i < keys.size(); ++i) {
    const boost::json::value event = boost::json::parse(to_json({.kind = Kind::kCreated,
                                                                 .region = "us-east-1",
                                                                 .name = {"bucket", keys[i]},
                                                                 .info = info,
                                                                 .origin = {},
                                                                 .group = "\"\\",
                                                                 .url = "http://127.0.0.1/?a&b",
                                                                 .direct_url = "direct"}));
    const auto text = [&](const std::string& pointer) {
      return std::string(event.at_pointer("/Records/0/" + pointer).as_string());
    };
    EXPECT_EQ(event.at("Records").as_array().size(), 1U);
    EXPECT_EQ(text("s3/object/key"), encoded[i]);
    EXPECT_EQ(text("s3/object/sequencer"), "000000000000000ABC");
    EXPECT_EQ(event.at_pointer("/Records/0/s3/object/size").as_int64(), 5);
    EXPECT_EQ(text("s3/bucket/name"), "bucket");
    EXPECT_EQ(text("eventName"), "ObjectCreated:Put");
    EXPECT_EQ(text("eventTime"), "2027-01-02T07:00:55.000Z");
    EXPECT_EQ(text("layover/id"), info.stamp.value().id.hex());
    EXPECT_EQ(text("layover/group"), "\"\\");
    EXPECT_EQ(text("layover/url"), "http://127.0.0.1/?a&b");
  }
}

}  // namespace
}  // namespace layover::events
