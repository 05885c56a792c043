#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "console/session.hpp"

namespace adit::wizard {

/// Asks questions until their answers are acceptable. While it lives, a warning is shown only once, since
/// the same tables are tried after many an answer.
class Interview : log::Listener {
 public:
  explicit Interview(Session& session) : session_(session), outer_(log::listen(this)) {}
  Interview(const Interview&) = delete;
  Interview& operator=(const Interview&) = delete;
  ~Interview() override { log::listen(outer_); }

  Session& session() const { return session_; }
  void say(const std::string& text) const;

  /// Runs `part` again for as long as it throws, showing the reason. It gives up when the input ends, on
  /// Ctrl-C, and after ten failures.
  void insist(const std::function<void()>& part);
  /// `take` throws to refuse the answer.
  void ask(const std::string& question, const std::string& fallback,
           const std::function<void(const std::string&)>& take);
  /// Any unique beginning of a choice will do, in any case. The first is the default.
  std::string choose(const std::string& question, const std::vector<std::string>& choices);
  bool confirm(const std::string& question, bool fallback);

 private:
  void hear(bool warning, const std::string& message) override;

  Session& session_;
  log::Listener* outer_;
  std::set<std::string> heard_;
};

/// Whether the answer asks for nothing: `none`, `no` or `-`.
bool is_none(const std::string& answer);

/// The parts of `text` between any of the `separators` that stand outside double quotes, but for empty ones.
std::vector<std::string> split_names(const std::string& text, std::string_view separators = ", \t;");

/// For an answer that is not acceptable.
Error refusal(const std::string& cause, const std::string& cure);

}  // namespace adit::wizard
