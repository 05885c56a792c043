#pragma once

#include <memory>

#include "console/input.hpp"

namespace adit {

class Session;

/// The terminal on standard input, with line editing, a history, completion and the status bar. It has no
/// thread, since processes are forked from the console: the bar is drawn while it waits for a key.
class Prompt : public Input {
 public:
  explicit Prompt(const Session& session);
  ~Prompt() override;

  /// Empty after Ctrl-C, and nothing after Ctrl-D.
  std::optional<std::string> command();
  /// Throws after Ctrl-C.
  std::optional<std::string> answer(const std::string& question, bool secret) override;

 private:
  class Editor;

  std::unique_ptr<Editor> editor_;
};

}  // namespace adit
