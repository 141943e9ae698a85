#include "base/task_group.h"
#include "digest/crc.h"
#include "digest/md5.h"
#include "fakes.h"
#include "store/intake.h"
#include "store/listing.h"
#include "text_source.h"

namespace layover::store {
namespace {

using Strings = std::vector<std::string>;
using Objects = std::map<std::string, std::string>;
using Pager = std::function<Listing(const ListQuery&)>;

Strings awkward_keys() {
  return {"a//b",
          "a/../b",
          "a/b",
          "a/b/c",
          "a0",
          "dir/",
          "p",
          "p/q",
          "/",
          "..",
          "foo+1/50%",
          "a b",
          "bebek odası/1",
          "\U0010FFFF/x",
          {"nul\0/x", 6},
          std::string(300, 'k') + "/x"};
}

ListQuery random_query(Random& random) {
  const Strings keys = awkward_keys();
  return {.bucket = "bucket",
          .prefix = random.pick(keys).substr(0, random.below(3)),
          .delimiter = random.pick(Strings{"", "/", "/", "//", "b"}),
          .after = random.one_in(3) ? random.pick(keys) : "",
          .limit = 1 + random.below(5)};
}

Strings expected_listing(const Objects& objects, const ListQuery& query) {
  std::set<std::string> entries;
  for (const auto& [key, bytes] : objects) {
    const size_t at = query.delimiter.empty() ? std::string::npos
                                              : key.find(query.delimiter, query.prefix.size());
    const std::string entry =
        at == std::string::npos ? key : key.substr(0, at + query.delimiter.size());
    if (key.starts_with(query.prefix) && entry > query.after) entries.insert(entry);
  }
  return {entries.begin(), entries.end()};
}

Strings all_pages(ListQuery query, const Pager& pager) {
  Strings keys;
  while (true) {
    const Listing page = pager(query);
    EXPECT_LE(page.entries.size(), query.limit);
    for (const ListEntry& entry : page.entries) keys.push_back(entry.key);
    if (!page.resume_after || *page.resume_after <= query.after) return keys;
    query.after = *page.resume_after;
  }
}

class LocalStoreTest : public testing::Test {
 protected:
  static constexpr size_t kTooLargeForTheIndex = 40 * kKiB;

  void SetUp() override { reopen(); }
  void reopen(uint64_t min_free_bytes = 0) {
    store_.reset();
    store_ = must(open_test_store(dir_.path(), min_free_bytes));
  }

  static Write write(const std::string& key, const std::string& bytes,
                     std::optional<Stamp> stamp = {}, Time modified = {}) {
    return {.name = {"bucket", key},
            .info = {.size = bytes.size(), .etag = "etag", .modified = modified, .stamp = stamp},
            .body = memory::string_body(bytes)};
  }
  // The bytes, or the error's name.
  std::string get(const std::string& key, std::optional<RangeRequest> range = {}) {
    const auto object = run(store_->get({.name = {"bucket", key}, .range = range}));
    return object ? read_all(*object->body) : std::string(outcome(object));
  }
  std::vector<Path> body_files() const {
    std::vector<Path> files;
    for (const Path& folder : must(list_directory(dir_ / "bodies"))) {
      for (const Path& file : must(list_directory(folder))) files.push_back(file);
    }
    return files;
  }

  TempDir dir_;
  Random random_;
  std::unique_ptr<DurableStore> store_;
};

TEST_F(LocalStoreTest, RandomOperationsFollowAMap) {
  const Strings keys = awkward_keys();
  Objects model;
  Write elsewhere = write("a/b", "in another bucket");
  elsewhere.name.bucket = "bucket2";
  finish(store_->put(elsewhere));
  for (int step = 0; step < 600; ++step) {
    SCOPED_TRACE(step);
    const std::string& key = random_.pick(keys);
    const uint64_t action = random_.below(100);
    if (action < 35) {
      model[key] = random_.bytes(
          random_.pick(std::array<size_t, 5>{0, 9, 32 * kKiB, (32 * kKiB) + 1, 300'000}));
      finish(store_->put(write(key, model[key])));
    } else if (action < 50) {
      model.erase(key);
      finish(store_->remove({.name = {"bucket", key}}));
    } else if (action < 65 && model.contains(key) && !model[key].empty()) {
      const uint64_t first = random_.below(model[key].size());
      const uint64_t length = 1 + random_.below(model[key].size());
      ASSERT_TRUE(get(key, {{first, first + length - 1}}) == model[key].substr(first, length));
    } else if (action < 97) {
      const ListQuery query = random_query(random_);
      ASSERT_EQ(all_pages(query, [&](const ListQuery& page) { return finish(store_->list(page)); }),
                expected_listing(model, query));
    } else {
      reopen();
    }
    ASSERT_TRUE(get(key) == (model.contains(key) ? model[key] : "NoSuchKey"));
  }
  EXPECT_EQ(std::ssize(body_files()), std::ranges::count_if(model, [](const auto& object) {
              return object.second.size() > 32 * kKiB;
            }));
}

TEST_F(LocalStoreTest, AnOlderUploadNeverReplacesOrRemovesANewerOne) {
  const Stamp older{Id::random(), 1};
  const Stamp newer{Id::random(), 2};
  finish(store_->put(write("key", "newer", newer)));
  finish(store_->put(write("key", std::string(kTooLargeForTheIndex, 'o'), older)));
  finish(store_->remove({.name = {"bucket", "key"}, .id = older.id}));
  EXPECT_EQ(get("key"), "newer");
  EXPECT_TRUE(body_files().empty());
  EXPECT_EQ(outcome(run(store_->get({.name = {"bucket", "key"}, .id = older.id}))), "NoSuchKey");
  finish(store_->remove({.name = {"bucket", "key"}, .id = newer.id}));
  EXPECT_EQ(get("key"), "NoSuchKey");
}

TEST_F(LocalStoreTest, OneOfManyExclusivePutsWins) {
  std::atomic<int> winners = 0;
  TaskGroup writers;
  for (int i = 0; i < 12; ++i) {
    Write exclusive = write("key", std::string(kTooLargeForTheIndex, 'x'));
    exclusive.precondition.absent = true;
    writers.spawn(loops().next(),
                  [](DurableStore* into, Write attempt, std::atomic<int>* count) -> Task<> {
                    if (co_await into->put(std::move(attempt))) ++*count;
                  }(store_.get(), std::move(exclusive), &winners));
  }
  run(writers.join());
  EXPECT_EQ(winners, 1);
  EXPECT_EQ(body_files().size(), 1U);
}

TEST_F(LocalStoreTest, AnOpenReadOutlivesAnOverwrite) {
  const std::string bytes = random_.bytes(kTooLargeForTheIndex);
  finish(store_->put(write("key", bytes)));
  const Object object = finish(store_->get({.name = {"bucket", "key"}}));
  finish(store_->put(write("key", "next")));
  EXPECT_TRUE(read_all(*object.body) == bytes);
}

TEST_F(LocalStoreTest, ExpiresOnlyOldStampedObjectsOfThatBucket) {
  finish(store_->put(write("old", std::string(kTooLargeForTheIndex, 'x'), Stamp(), Time(1s))));
  finish(store_->put(write("young", "young", Stamp(), Time(3s))));
  finish(store_->put(write("foreign", "foreign", std::nullopt, Time(1s))));
  EXPECT_EQ(finish(store_->expire({"bucket2", Time(2s)})), 0U);
  EXPECT_EQ(finish(store_->expire({"bucket", Time(2s)})), 1U);
  EXPECT_EQ(get("young"), "young");
  EXPECT_EQ(get("foreign"), "foreign");
  EXPECT_TRUE(body_files().empty());
}

TEST_F(LocalStoreTest, SweepsOrphansButNotWithoutItsIndex) {
  const std::string bytes = random_.bytes(kTooLargeForTheIndex);
  finish(store_->put(write("key", bytes)));
  const Path orphan = body_files().at(0).string() + "-orphan";
  overwrite(orphan, "left by a crash");
  reopen();
  EXPECT_TRUE(eventually([&] { return !exists(orphan); }));
  EXPECT_TRUE(get("key") == bytes);
  store_.reset();
  must(remove_file(dir_ / "index.sqlite"));
  EXPECT_EQ(outcome(open_test_store(dir_.path())), "InternalError");
  EXPECT_EQ(body_files().size(), 1U);
}

TEST_F(LocalStoreTest, BelowTheDiskFloorItRefusesPutsAndStillRemoves) {
  finish(store_->put(write("key", "bytes")));
  reopen(UINT64_MAX / 2);
  EXPECT_EQ(outcome(run(store_->put(write("key", "more")))), "SlowDown");
  finish(store_->remove({.name = {"bucket", "key"}}));
  EXPECT_EQ(get("key"), "NoSuchKey");
}

Listing page_of(const Objects& layer, const ListQuery& query) {
  return must(list_page(query, [&](std::string_view from, const KeyVisitor& visit) {
    auto next = layer.lower_bound(std::string(from));
    while (next != layer.end() && visit(next->first, {.etag = next->second})) ++next;
    return ok();
  }));
}

TEST(Listing, MergedPagesListBothLayersAndTheUpperWins) {
  Random random;
  for (int round = 0; round < 500; ++round) {
    Objects upper;
    Objects lower;
    Objects both;
    for (const std::string& key : awkward_keys()) {
      if (random.one_in(2)) both[key] = lower[key] = "lower";
      if (random.one_in(2)) both[key] = upper[key] = "upper";
    }
    const Pager merged = [&](const ListQuery& query) {
      Listing page = merge(page_of(upper, query), page_of(lower, query), query.limit);
      for (const ListEntry& entry : page.entries) {
        EXPECT_EQ(entry.etag, entry.is_prefix ? "" : both.at(entry.key));
      }
      return page;
    };
    const ListQuery query = random_query(random);
    ASSERT_EQ(all_pages(query, merged), expected_listing(both, query)) << round;
  }
}

TEST(RangeRequest, ResolvesAsS3Does) {
  struct Case {
    const char* header;
    uint64_t size;
    std::optional<memory::ByteRange> range;
  };
  const std::vector<Case> cases{
      {"bytes=0-0", 10, {{0, 1}}},
      {"bytes=2-", 10, {{2, 8}}},
      {"bytes=2-99", 10, {{2, 8}}},
      {"bytes=-3", 10, {{7, 3}}},
      {"bytes=-99", 10, {{0, 10}}},
      {"bytes=0-18446744073709551615", 10, {{0, 10}}},
      {"bytes=10-", 10, {}},
      {"bytes=-0", 10, {}},
      {"bytes=0-", 0, {}},
      // These are ignored.
      {"bytes=5-2", 10, {{0, 10}}},
      {"bytes=0-1,4-5", 10, {{0, 10}}},
      {"bytes=-", 10, {{0, 10}}},
      {"bytes=3", 10, {{0, 10}}},
      {"items=0-1", 10, {{0, 10}}},
      {"", 0, {{0, 0}}},
  };
  for (const Case& c : cases) {
    EXPECT_EQ(resolve(RangeRequest::parse(c.header), c.size), c.range) << c.header;
  }
}

TEST(Precondition, ReadsEtagLists) {
  for (const char* list : {"abc", "\"abc\"", "W/\"abc\"", "\"x\", \"abc\"", "*"}) {
    EXPECT_TRUE(etag_listed(list, "abc")) << list;
  }
  for (const char* list : {"", "\"", "\"ab\"", "\"abcd\""}) {
    EXPECT_FALSE(etag_listed(list, "abc")) << list;
  }
}

TEST(Intake, DigestsTheSameInRamAndInTheSpoolAndRefusesWhatFitsNeither) {
  const TempDir dir;
  const auto arena = must(memory::Arena::open(dir / "arena", kMiB));
  memory::Spool spool({.directory = dir.path(), .limit_bytes = 2 * kMiB}, disk());
  digest::Md5Lanes lanes(1);
  Intake intake(*arena, spool, lanes, disk());
  Random random;
  for (const uint64_t size :
       std::array<uint64_t, 6>{0, 63, 16 * kKiB, 16 * kKiB + 65, 700'001, kMiB + 1}) {
    for (const bool declared : {true, false}) {
      SCOPED_TRACE(size);
      const std::string bytes = random.bytes(size);
      TextSource source(bytes, {1, 70'001, 4096});
      const Payload payload =
          finish(intake.receive(source, declared ? std::optional(size) : std::nullopt));
      EXPECT_EQ(payload.md5, digest::md5(bytes));
      EXPECT_EQ(payload.crc32c, digest::crc32c(bytes));
      EXPECT_TRUE(read_all(*payload.body->read_all()) == bytes);
      EXPECT_EQ(spool.used_bytes(), size > kMiB ? size : 0);
    }
  }
  TextSource huge(std::string(3 * kMiB, 'x'));
  EXPECT_EQ(outcome(run(intake.receive(huge, std::nullopt))), "SlowDown");
  EXPECT_EQ(spool.used_bytes() + arena->budget().used_bytes(), 0U);
}

}  // namespace
}  // namespace layover::store
