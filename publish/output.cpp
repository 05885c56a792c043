#include "publish/output.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <list>

#include "base/failpoint.hpp"
#include "publish/router.hpp"
#include "publish/sink.hpp"

namespace adit {
namespace {

/// How often the bookmark is saved. After a kill, Kafka gets the messages of at most this long again.
constexpr Milliseconds bookmark_period{200};
/// Releasing the trail leaves the broker idle while the bookmark is synced, so in a backlog it is rarer.
constexpr Milliseconds backlog_release_period{2000};
constexpr Milliseconds output_idle_wait{100};
/// Items of the trail between two looks at the clock.
constexpr int longest_stretch = 65'536;

class BrokerOutput {
 public:
  explicit BrokerOutput(const OutputJob& job)
      : job_(job),
        folder_(job.settings.data_dir(), RegistryFile(job.settings).load().pipeline),
        bookmark_(job.file.load().value_or(Bookmark{})) {
    open_queues();
    feed_.emplace(job.settings, job.file.reader(), starting_point());
    router_.emplace(job.settings, job.mappings.all, *feed_, bookmark_,
                    [this](const Queue& queue) -> Batch& { return links_by_queue_.at(queue.name)->filling; });
    for (auto& [name, queue] : bookmark_.queues) queue.is_new = !links_by_queue_.contains(name);
    bookmark_.after = feed_->after();
    bookmark_.mappings = job.mappings.fingerprint;
    job.file.save(bookmark_);
  }

  bool run() {
    try {
      return publish();
    } catch (const Error&) {
      job_.file.save(bookmark_);  // With what the broker did store.
      throw;
    }
  }

 private:
  /// The mappings with one set of credentials and options. One batch fills while the other is on its way.
  struct Link {
    BrokerUrl url;
    Batch filling;
    Batch sending;
    std::unique_ptr<Sink> sink;
  };

  void open_queues() {
    const auto unwanted = [this] { return stop_requested() || !job_.is_current(); };
    for (const Publication& publication : job_.mappings.all) {
      const BrokerUrl& url = publication.url;
      if (const auto known = links_by_queue_.find(url.queue); known != links_by_queue_.end()) {
        if (!known->second->url.same_access(url)) throw two_accesses(url);
        continue;
      }
      auto link = std::ranges::find_if(links_, [&](const Link& other) { return other.url.same_access(url); });
      if (link == links_.end()) {
        link = links_.insert(link, {url});
        link->sink =
            connect_sink({url, job_.settings.ddc_file().parent_path(), folder_.pipeline(), unwanted});
      }
      links_by_queue_[url.queue] = &*link;
      Queue& queue = bookmark_.queues[url.queue];
      queue.name = url.queue;
      if (queue.is_new) queue.stored_as = 0;
      link->sink->open(queue);
    }
  }

  /// The bookmark's commit, unless a queue is new or has gone back: then the trail's beginning.
  Scn starting_point() {
    const trail::FileHeader oldest = oldest_header(folder_);
    Scn start = bookmark_.mappings.empty() ? oldest.previous_scn : bookmark_.after;
    for (const auto& entry : links_by_queue_) {
      Queue& queue = bookmark_.queues.at(entry.first);
      const Position beginning = Position::end_of(oldest.previous_scn);
      if (queue.is_new || oldest.restart) queue.position = std::max(queue.position, beginning);
      if (queue.position >= Position::end_of(start)) continue;
      if (queue.position < beginning) {
        throw gap(fmt::format(
            "{} needs the changes after SCN {} for {} again, but the trail now begins after SCN {}",
            job_.file.reader(), queue.position.commit_scn, queue.name, oldest.previous_scn));
      }
      start = oldest.previous_scn;
    }
    return start;
  }

  bool publish() {
    Interval saving(bookmark_period);
    Interval releasing(backlog_release_period);
    // The trail can be released only between transactions, so the next commit then ends a batch.
    bool release_due = false;
    for (bool first = true;; first = false) {
      const bool last_round = job_.is_finishing();
      router_->refresh();
      const bool at_end = fill(release_due);
      settle();
      if (!job_.is_current() || stop_requested()) {
        job_.file.save(bookmark_);
        return false;
      }
      send();
      const bool save_due = saving.due() || (at_end && (first || last_round));
      release_due = release_due || (save_due && at_end) || releasing.due();
      const bool releases = release_due && !feed_->reader().in_transaction();
      if (at_end || releases) settle();
      if (save_due || releases) job_.file.save(bookmark_);
      if (at_end || stored_any_) job_.on_progress();
      if (releases) {
        failpoint("messages_bookmarked");
        feed_->reader().acknowledge();
        release_due = false;
      }
      if (at_end && last_round) return true;
      if (at_end) feed_->reader().wait(output_idle_wait);
    }
  }

  /// True at the end of the trail.
  bool fill(bool until_commit) {
    for (int items = 0; items < longest_stretch; ++items) {
      switch (feed_->next()) {
        case trail::Item::Definition: router_->take_definition(); break;
        case trail::Item::Change:
          if (router_->take_change()) return false;
          break;
        case trail::Item::Event:
          if (router_->take_event()) return false;
          break;
        case trail::Item::Commit:
          if (until_commit) return false;
          break;
        case trail::Item::End: return true;
      }
    }
    return false;
  }

  void send() {
    for (Link& link : links_) {
      std::swap(link.filling, link.sending);
      link.filling.clear();
      link.sink->send(link.sending.messages());
    }
    sent_after_ = feed_->after();
  }

  void settle() {
    for (Link& link : links_) {
      link.sink->settle();
      stored_any_ = stored_any_ || !link.sending.messages().empty();
    }
    if (sent_after_ <= bookmark_.after) return;
    bookmark_.after = sent_after_;
    for (auto& [name, queue] : bookmark_.queues) {
      if (!queue.is_new) queue.position = std::max(queue.position, Position::end_of(bookmark_.after));
    }
  }

  const OutputJob& job_;
  trail::Folder folder_;
  Bookmark bookmark_;
  std::list<Link> links_;
  std::map<std::string, Link*> links_by_queue_;
  std::optional<Feed> feed_;
  std::optional<Router> router_;
  /// Every message of the commits up to this one has been sent.
  Scn sent_after_ = 0;
  bool stored_any_ = false;
};

}  // namespace

bool run_output(const OutputJob& job) {
  return BrokerOutput(job).run();
}

}  // namespace adit
