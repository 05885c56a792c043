#pragma once

#include "config/registry.hpp"
#include "publish/position.hpp"
#include "trail/reader.hpp"

namespace adit {

/// A trail reader for messages: it gives changes and events their positions, and knows today's exclusions.
class Feed {
 public:
  /// As for trail::Reader.
  Feed(const Settings& settings, const std::string& name, Scn after);

  trail::Item next();
  /// Of the change or event that was given last.
  const Position& position() const { return position_; }
  /// The event that was given last. Its description lacks any default, which may be that of a column that
  /// this reader is not to see.
  const TableEvent& event() const { return event_; }
  /// Every commit up to this one has been given, or lies before the start.
  Scn after() const { return std::max(after_, reader_.commit_scn()); }

  trail::Reader& reader() { return reader_; }
  const Registry& registry() const { return registry_; }
  /// Reads the registry again if it has changed, and says whether it had.
  bool refresh();

 private:
  RegistryFile registry_file_;
  Registry registry_;
  trail::Reader reader_;
  Scn after_;
  Position position_;
  TableEvent event_;
};

/// The names under which tables are, or have been, captured.
NameIndex captured_names(const Settings& settings, const Registry& registry);

/// The subject itself; or, if it is only the present name of a renamed table, the name that it is captured
/// under.
Subject as_captured(const Subject& subject, const NameIndex& names, const Registry& registry);

/// The header of the oldest trail file; a blank one if there is none.
trail::FileHeader oldest_header(const trail::Folder& folder);

}  // namespace adit
