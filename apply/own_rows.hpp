#pragma once

#include "apply/target_work.hpp"

namespace adit {

/// One of Adit's own tables that is made only when it is needed, and takes rows in bulk as a stage table
/// does.
class OwnRows {
 public:
  struct Field {
    const char* name;
    Type type;
    bool key = false;
  };

  /// The key's first fields are `pipeline` and `commit_scn`; `fields` follow them.
  static Layout layout(const char* name, std::initializer_list<Field> fields);
  /// In a transaction of its own.
  static void make_if_missing(Target& target, const Layout& layout);

  /// The table must exist.
  OwnRows(TargetWork& work, Target& target, const Layout& layout, std::string pipeline)
      : work_(work), layout_(layout), pipeline_(std::move(pipeline)), lane_{target.inserter(layout_)} {}
  OwnRows(const OwnRows&) = delete;
  OwnRows& operator=(const OwnRows&) = delete;

  void add(ChangeKey key, std::initializer_list<Cell> cells);

  /// NULL if it is empty.
  static Cell text(std::string_view value) { return value.empty() ? Cell{} : Cell{Form::Text, value}; }

 private:
  TargetWork& work_;
  Layout layout_;
  std::string pipeline_;
  Outbox::Lane lane_;
  std::vector<Cell> row_;
};

}  // namespace adit
