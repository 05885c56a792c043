#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>

#include "base/error.hpp"
#include "base/log.hpp"
#include "change/table.hpp"  // GCC takes Kind::Json for a shadow if it comes after the alias below.

namespace adit {

using Json = nlohmann::json;

enum class Style {
  Text,
  /// Text without remarks.
  Silent,
  /// One JSON document on one line for each command.
  Document,
};

/// What one command has to say. Nothing else writes to standard output.
///
/// A result is given twice, as text and as data, and the style picks one. A remark on what was done is a
/// `log::info`, from any depth: while a report lives, it takes those and the warnings.
class Report : log::Listener {
 public:
  explicit Report(Style style);
  Report(const Report&) = delete;
  Report& operator=(const Report&) = delete;
  ~Report() override;

  /// The text of a result, with its line ends.
  void print(const std::string& text) const;
  /// A field of the document. Give a list as an empty array first, so that it is there without rows too.
  void put(const std::string& field, Json value);
  /// An element of the list `field`, and the line that shows it.
  void row(const std::string& field, Json element, const std::string& line);

  /// An element of a list that may be too long to hold, which is printed at once. A document has one such
  /// list.
  void stream(const std::string& field, const Json& element);
  bool is_document() const { return style_ == Style::Document; }

  /// Prints the error, if any, on standard error, and the document. Returns the exit status.
  int finish(const Error* error);

 private:
  void hear(bool warning, const std::string& message) override;
  /// A failure stops no work, and is the command's error at the end, unless the reader has only left early.
  void flush_with(const std::string& text);

  Style style_;
  std::unique_ptr<Json> document_;
  log::Listener* outer_;
  bool streaming_ = false;
  std::optional<Error> lost_;
};

Json error_json(const Error& error);

/// On one line, with U+FFFD for bytes that are not UTF-8, as a path's may be.
std::string json_line(const Json& document);

}  // namespace adit
