#pragma once

#include <span>
#include <string>
#include <vector>

#include "ddlgen/layout.hpp"

namespace adit::postgresql {

/// Encodes stage rows for COPY: in binary, unless a column has a type whose values Adit has as text only.
class CopyRows {
 public:
  explicit CopyRows(const Layout& layout);

  bool binary() const { return binary_; }
  std::string_view header() const;
  std::string_view trailer() const;

  void append(std::string& out, std::span<const Cell> row);

 private:
  void append_binary(std::string& out, std::span<const Cell> row);
  /// The row with each value in the form of its column, which may be wider.
  std::span<const Cell> widened(std::span<const Cell> row);
  void append_as_text(std::string& out, std::span<const Cell> row);

  struct Slot {
    Form form;
    bool jsonb;
  };

  std::vector<Slot> slots_;
  bool binary_ = true;
  std::string scratch_;
  std::vector<Cell> widened_;
  std::vector<std::string> widened_bytes_;
};

}  // namespace adit::postgresql
