#pragma once

#include <memory>

#include "config/registry.hpp"
#include "trail/reader.hpp"

namespace adit {

/// Turns what a trail reader gives into the files of one CSV_FORMAT. Nothing counts before `publish`, and a
/// new output takes back whatever an earlier one left unpublished.
class CsvOutput {
 public:
  virtual ~CsvOutput() = default;

  /// `item` is what `reader` has just given.
  virtual void take(trail::Item item, const trail::Reader& reader) = 0;
  /// The registry that it was made with has been read anew.
  virtual void take_rules() = 0;

  /// How long a commit may wait to be published.
  virtual Milliseconds patience() const = 0;
  /// Whether so much has gathered that it should not wait.
  virtual bool is_due() const = 0;
  /// Between transactions: makes all that it has taken, which ends with that commit, durable and visible.
  virtual void publish(Scn scn) = 0;
};

/// For TABLE and SPREADSHEET. The registry must outlive the output.
std::unique_ptr<CsvOutput> open_csv_tables(const Settings& settings, const Registry& registry);
/// The last commit that is in such files. It finishes what a crash has left half published.
Scn csv_tables_position(const Settings& settings, const std::string& pipeline);

/// For CYFILE. The registry must outlive the output.
std::unique_ptr<CsvOutput> open_cyfile(const Settings& settings, const Registry& registry);

}  // namespace adit
