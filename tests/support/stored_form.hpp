#pragma once

#include "tests/support/database.hpp"
#include "tests/support/value.hpp"

namespace adit::test {

// Where changes are kept.
enum class Store { sqlite, postgres, mysql, csv };

// The documented type mapping, stated a second time so that the replay check does not depend on Adit's own.
// A source value has arrived exactly if `expected` of it equals `found` of the stored value.
struct StoredForm {
  Engine source;
  Store store;
  Kind column;  // of the stage column

  Value expected(const Value& source_value) const;
  Value found(const Value& stored_value) const;
};

}  // namespace adit::test
