#include "api/admin/metrics.h"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <algorithm>

namespace layover::api::admin {
namespace {

using Labels = std::vector<prometheus::ClientMetric::Label>;

// The parts keep their own counts, so a scrape only writes them down.
class Scrape {
 public:
  // A name that ends in _total is a counter.
  void add(std::string_view name, std::string_view help, Labels labels, auto value) {
    const std::string full_name = fmt::format("layover_{}", name);
    auto family = std::ranges::find(families_, full_name, &prometheus::MetricFamily::name);
    if (family == families_.end()) {
      const auto type = name.ends_with("_total") ? prometheus::MetricType::Counter
                                                 : prometheus::MetricType::Gauge;
      family = families_.insert(family, {full_name, std::string(help), type});
    }
    prometheus::ClientMetric& metric = family->metric.emplace_back();
    metric.label = std::move(labels);
    metric.counter.value = metric.gauge.value = static_cast<double>(value);
  }

  std::string text() const { return prometheus::TextSerializer().Serialize(families_); }

 private:
  std::vector<prometheus::MetricFamily> families_;
};

void add_bucket(Scrape& scrape, const landing::BucketStatus& bucket) {
  const Labels labels{{"bucket", bucket.name}};
  scrape.add("uploads_accepted_total", "Uploads taken in, or recovered at the start.", labels,
             bucket.counts.accepted);
  scrape.add("uploads_retried_total", "Uploads that repeated one before, and changed nothing.",
             labels, bucket.counts.retries);
  for (size_t fate = 0; fate < landing::kFateNames.size(); ++fate) {
    scrape.add("uploads_settled_total",
               "Uploads that are no longer in RAM, by what became of them.",
               {{"bucket", bucket.name}, {"fate", std::string(landing::kFateNames.at(fate))}},
               bucket.counts.fates.at(fate));
  }
  scrape.add("stored_objects_expired_total", "Spilled objects removed after their ttl.", labels,
             bucket.counts.expired_in_store);
  scrape.add("held_objects", "Unreleased objects in RAM.", labels, bucket.held_objects);
  scrape.add("held_bytes", "The size of those objects.", labels, bucket.held_bytes);
  scrape.add("events_pending", "Events that have yet to reach the bucket's queue.", labels,
             bucket.events.pending);
}

void add_journal(Scrape& scrape, const std::string& name, const journal::Journal::Stats& stats) {
  const Labels labels{{"journal", name}};
  scrape.add("journal_bytes", "The size of the journal's partitions.", labels, stats.disk_bytes);
  scrape.add("journal_partitions_dropped_total", "Partitions dropped whole.", labels,
             stats.partitions_dropped);
  scrape.add("journal_records_copied_total", "Live records copied out of those partitions.", labels,
             stats.records_copied);
}

}  // namespace

std::string render_metrics(const Observed& observed) {
  Scrape scrape;
  for (const landing::BucketStatus& bucket : observed.landing.status()) add_bucket(scrape, bucket);
  for (const std::string& name : observed.queues.names()) {
    const auto queue = observed.queues.describe(name);
    if (!queue) continue;
    constexpr std::string_view kHelp = "Messages in an embedded queue.";
    scrape.add("queue_messages", kHelp, {{"queue", name}, {"state", "visible"}},
               queue->counts.visible);
    scrape.add("queue_messages", kHelp, {{"queue", name}, {"state", "in_flight"}},
               queue->counts.in_flight);
    scrape.add("queue_messages", kHelp, {{"queue", name}, {"state", "delayed"}},
               queue->counts.delayed);
  }
  const memory::Budget& budget = observed.arena.budget();
  scrape.add("memory_used_bytes", "Arena in use, half-received uploads included.", {},
             budget.used_bytes());
  scrape.add("memory_limit_bytes", "The arena's size.", {}, budget.limit_bytes());
  scrape.add("spool_bytes", "Uploads on their way through the disk spool.", {},
             observed.spool.used_bytes());
  add_journal(scrape, "uploads", observed.upload_journal.stats());
  add_journal(scrape, "queues", observed.queues.journal().stats());
  return scrape.text();
}

}  // namespace layover::api::admin
