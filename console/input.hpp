#pragma once

#include <optional>
#include <string>

#include "base/file.hpp"

namespace adit {

/// Where commands, and the answers to their questions, come from.
class Input {
 public:
  virtual ~Input() = default;

  /// The reply to a question, which is not shown as it is typed if `secret`. Nothing at the end of the input.
  virtual std::optional<std::string> answer(const std::string& question, bool secret) = 0;
};

/// The lines of a file or pipe, by the rules of `split_lines`. It takes each as soon as it has arrived.
class Script : public Input {
 public:
  /// `name` begins each place; it is empty for standard input. If `echo`, questions are printed.
  Script(int descriptor, std::string name, bool echo)
      : descriptor_(descriptor), name_(std::move(name)), echo_(echo) {}

  /// Nothing at the end. Throws if the line is too long, or a stop is requested.
  std::optional<std::string> next();
  /// Where the last line stands, for an error.
  std::string place() const;

  std::optional<std::string> answer(const std::string& question, bool secret) override;

 private:
  bool read_more();

  int descriptor_;
  std::string name_;
  bool echo_;
  std::string buffer_;
  size_t start_ = 0;
  size_t number_ = 0;
  bool after_return_ = false;
};

}  // namespace adit
