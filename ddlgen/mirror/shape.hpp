#pragma once

#include <string>
#include <vector>

#include "change/table.hpp"

namespace adit::mirror {

/// A mirror as it really is in the target, which may have made it.
struct Shape {
  static constexpr size_t not_yet = SIZE_MAX;

  struct Column {
    /// Its place in the source's rows; or `not_yet`, if the mirror has a later shape than they do.
    size_t place = 0;
    std::string source_name;
    std::string name;
    /// What its values are sent as, and how the target declares it.
    Type type;
    std::string declared;
    /// The target's own type, such as an enumeration, to which the values must be cast; or empty.
    std::string cast;
    /// The target computes it, so it is never written, and is compared only as part of the key.
    bool generated = false;
    /// Only an insertion can set it.
    bool fixed = false;
    /// The target changes it in an update that does not set it.
    bool auto_updated = false;
    /// Where its index serves only a comparison under that.
    std::string collation;
    /// The default with which the source added it, as a cell's parts.
    Form default_form = Form::Null;
    std::string default_bytes;
  };

  TableName name;
  /// Those that the source has: the key's, then the others.
  std::vector<Column> columns;
  size_t key_size = 0;
  /// An index of the target's tells its rows apart by the key; and refuses a duplicate at once.
  bool key_is_unique = false;
  bool key_is_checked = false;
  /// It has columns of its own, which a row that is deleted and inserted again would lose.
  bool has_own_columns = false;
  /// Each change must be a change of a row there, since another pipeline mines them.
  bool every_change = false;
  /// And they must come singly, in the source's order across tables, since a trigger sees them.
  bool in_order = false;
  /// Apply has made it, so a column may become text for a value that the target's type cannot hold.
  bool may_respell = false;
  /// What its statements need beside its name.
  std::string modifier;
};

}  // namespace adit::mirror
