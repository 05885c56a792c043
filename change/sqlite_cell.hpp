#pragma once

#include <sqlite3.h>

#include "base/sqlite.hpp"
#include "base/text.hpp"
#include "change/value.hpp"

namespace adit::sqlite {

/// A column of the statement's row, in its storage class. It lives until the next step, and views `scalar` if
/// it is a number.
inline Cell cell_of(const Statement& statement, int column, Scalar& scalar) {
  sqlite3_stmt* handle = statement.handle();
  switch (sqlite3_column_type(handle, column)) {
    case SQLITE_INTEGER: return scalar.set(Form::Int64, statement.integer(column));
    case SQLITE_FLOAT: return scalar.set(sqlite3_column_double(handle, column));
    case SQLITE_TEXT: {
      const std::string_view text = statement.text(column);
      return {is_clean_text(text) ? Form::Text : Form::RawText, text};
    }
    case SQLITE_BLOB: {
      const auto* bytes = static_cast<const char*>(sqlite3_column_blob(handle, column));
      return {Form::Bytes, {bytes, static_cast<size_t>(sqlite3_column_bytes(handle, column))}};
    }
    default: return {};
  }
}

}  // namespace adit::sqlite
