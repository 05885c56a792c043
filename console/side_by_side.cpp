#include "console/side_by_side.hpp"

#include <algorithm>
#include <list>
#include <set>

#include "console/session.hpp"
#include "console/sync.hpp"

namespace adit {
namespace {

class SideBySide {
 public:
  SideBySide(const Session& session, const std::vector<Process>& processes)
      : session_(session),
        mode_(session.style() == Style::Silent ? Child::Mode::Silent : Child::Mode::Foreground),
        settings_(session.config().settings) {
    for (const std::string& apply : settings_.enabled_applies()) known_.insert(apply);
    for (const Process& process : processes) members_.emplace_back(settings_, process, mode_, false);
  }

  void run() {
    while (!stop_requested() && !members_.empty()) {
      members_.front().child.poll(Milliseconds(200));
      members_.remove_if([this](Member& member) { return has_left(member); });
      if (!stop_requested()) start_added();
    }
  }

 private:
  struct Member {
    Member(const Settings& settings, const Process& process, Child::Mode mode, bool was_added)
        : name(process.name), added(was_added), child(settings, process, mode) {}

    std::string name;
    bool added;
    Child child;
  };

  bool has_left(Member& member) {
    member.child.poll();
    if (const std::optional<Error>& failure = member.child.failure()) {
      if (!member.added || member.child.up()) throw Error(*failure);
      log::warn(failure->what());
      known_.erase(member.name);
    }
    return member.child.ended();
  }

  void start_added() {
    if (const std::string stamp = file_stamp(settings_.ddc_file()); std::exchange(stamp_, stamp) == stamp)
      return;
    try {
      const Settings settings = session_.config().settings;
      if (settings.data_dir() != settings_.data_dir()) return;
      const std::set<std::string> before = std::exchange(known_, {});
      for (const std::string& apply : settings.enabled_applies()) {
        known_.insert(apply);
        if (before.contains(apply) || running_process(settings, apply)) continue;
        Process process = apply_as_process(session_, apply);
        process.starter = Starter::Parent;
        members_.emplace_back(settings, process, mode_, true);
      }
    } catch (const Error& error) {
      log::warn(error.what());
    }
  }

  const Session& session_;
  Child::Mode mode_;
  Settings settings_;
  std::string stamp_;
  /// The applies that the DDC file had at the last look, less those that could not start.
  std::set<std::string> known_;
  std::list<Member> members_;
};

}  // namespace

void run_side_by_side(const Session& session, const std::vector<Process>& processes) {
  SideBySide(session, processes).run();
}

}  // namespace adit
