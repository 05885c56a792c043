#pragma once

#include <unordered_map>

#include "apply/stage_tables.hpp"
#include "apply/target_work.hpp"
#include "config/registry.hpp"
#include "ddlgen/lacks.hpp"
#include "ddlgen/stage_row.hpp"
#include "trail/reader.hpp"

namespace adit {

/// Puts what a reader gives into stage tables, and notes what that means to the ETL kit. Each `take` is for
/// the reader's item at hand. Everything that it is given must outlive it.
class StageOutput {
 public:
  /// `position` is the target's when apply began. Changes within `suspects` are sent one by one, and the one
  /// that the target refuses throws a Halt.
  StageOutput(TargetWork& work, StageTables& tables, const Registry& registry, const trail::Reader& reader,
              Scn position, std::optional<ChangeRange> suspects);

  /// Whether the definition says nothing new.
  bool knows_definition();
  void take_definition();
  void take_event();
  void take_change();
  /// Only makes the stage table fit for the change.
  void rehearse_change();
  /// For a change that a person has set aside.
  void pass_change();
  /// Its rules have changed. The outbox must be empty.
  void forget(TableId table) { outputs_.erase(table); }

 private:
  using Flaw = Lineage::Flaw;

  /// A stage column that must become text if it meets a value which its type cannot hold.
  struct Doubt {
    size_t cell;
    uint32_t source_id;
    Lacks lacks;
  };

  struct Output {
    Table defined;
    const Layout* layout;
    StageRow row;
    Outbox::Lane lane;
    /// The last commit that the stage table held before; an adopted table may have rows of its own.
    Scn floor;
    /// The commit SCN from which it may need another partition.
    Scn provided_until = 0;
    /// Where the source has the columns of a key that may be NULL.
    std::vector<size_t> nullable_key;
    /// The last change that the layout serves.
    ChangeKey until;
    std::vector<Doubt> doubts;
  };

  /// Just before the change that is being taken, if one is.
  Moment now(bool taking) const;
  Output& output_at_hand(bool taking, const std::set<uint32_t>& as_text = {});
  /// For the change at hand, with its stage row.
  std::pair<Output&, std::span<const Cell>> fitted_output(ChangeKey key);
  Lineage& lineage_to_write();
  void note_flaw(Flaw flaw, const std::string& description);
  void note_lineage(Output& output, ChangeKey key);
  void send_alone(Output& output, ChangeKey key, std::span<const Cell> row);
  [[noreturn]] void throw_out_of_order(const Output& output) const;

  TargetWork& work_;
  StageTables& tables_;
  const Registry& registry_;
  const trail::Reader& reader_;
  Scn position_;
  std::optional<ChangeRange> suspects_;
  std::map<TableName, Scn> floors_;
  std::unordered_map<TableId, Output> outputs_;
};

}  // namespace adit
