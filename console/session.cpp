#include "console/session.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "console/commands.hpp"
#include "console/prompt.hpp"
#include "console/secrets.hpp"

namespace adit {
namespace {

constexpr size_t deepest_read = 16;

/// Gives a variable another value for as long as it lives.
template <typename Value>
class Swapped {
 public:
  Swapped(Value& variable, Value value) : variable_(variable), before_(std::exchange(variable, value)) {}
  Swapped(const Swapped&) = delete;
  Swapped& operator=(const Swapped&) = delete;
  ~Swapped() { variable_ = std::move(before_); }

 private:
  Value& variable_;
  Value before_;
};

}  // namespace

Session::Session(const Path& ddc_file, bool background, Style style)
    : ddc_file_(std::filesystem::absolute(ddc_file).lexically_normal()),
      background_(background),
      style_(style),
      standard_input_(STDIN_FILENO, "", style == Style::Text) {}

int Session::run_reported(const std::string& line, const std::string& place) {
  Report report(style_);
  const Swapped<Report*> current(report_, &report);
  try {
    Words words(line);
    if (words.done()) return 0;
    const Action action = parse_command(words);
    report.put("command", action.command);
    action.run(*this);
  } catch (const std::exception& failure) {
    if (!reading_.empty()) throw;
    const Error error = place.empty() ? Error::from(failure) : Error::from(failure).within(place);
    return report.finish(&error);
  }
  return report.finish(nullptr);
}

int Session::run_line(const std::string& line, const std::string& place) {
  // A command that is interrupted gets to undo its work; between commands a signal simply ends us.
  stop_on_signals();
  const int status = run_reported(line, place);
  std::signal(SIGINT, SIG_DFL);
  std::signal(SIGTERM, SIG_DFL);
  return status;
}

int Session::run_script() {
  while (true) {
    std::optional<std::string> line;
    try {
      line = standard_input_.next();
    } catch (const Error& error) {
      throw error.within(standard_input_.place());
    }
    if (!line) return 0;
    const int status = run_line(*line, standard_input_.place());
    if (status != 0 || ended_ || stop_requested()) return status;
  }
}

int Session::run_prompt() {
  background_ = true;
  if (style_ == Style::Text)
    fmt::print("Adit, on {}. HELP lists the commands; Tab completes; EXIT leaves.\n", ddc_file_.string());
  Prompt prompt(*this);
  const Swapped<Input*> answers(input_, &prompt);
  while (const std::optional<std::string> line = ended_ ? std::nullopt : prompt.command()) run_line(*line);
  return 0;
}

DdcFile Session::ddc() const {
  DdcFile ddc(ddc_file_, memory_);
  if (ddc.has_password()) protect_password_file(ddc_file_);
  return ddc;
}

void Session::read(const std::string& name) {
  const Path folder = reading_.empty() ? std::filesystem::current_path() : reading_.back().parent_path();
  const Path path = (folder / name).lexically_normal();
  if (reading_.size() == deepest_read || std::ranges::count(reading_, path) > 0) {
    throw Error(Fault::Limit,
                fmt::format("{} reads itself, or READ is nested over {} deep", name, deepest_read),
                "remove one READ line");
  }
  const std::optional<File> file = File::open_if_present(path);
  if (!file) throw Error(Fault::File, "there is no file " + path.string(), "check the path");

  Script script(file->descriptor(), name, style_ == Style::Text);
  std::vector<Path> deeper = reading_;
  deeper.push_back(path);
  const Swapped<std::vector<Path>> nested(reading_, deeper);
  const Swapped<Input*> answers(input_, &script);
  // EXIT ends only this file.
  const Swapped<bool> own_end(ended_, false);
  try {
    while (const std::optional<std::string> line = ended_ ? std::nullopt : script.next()) {
      if (holds_password(*line)) protect_password_file(path);
      run_reported(*line, "");
      if (!ended_) pause_or_give_up({});
    }
  } catch (const std::exception& failure) {
    throw Error::from(failure).within(script.place());
  }
}

void Session::perform(const std::string& line) {
  Words words(line);
  if (!words.done()) parse_command(words).run(*this);
}

std::string Session::ask(const std::string& question, const std::string& fallback, bool secret) {
  const std::string shown = fallback.empty() ? "" : " [" + (secret ? "***" : mask_secrets(fallback)) + "]";
  std::optional<Prompt> terminal;
  Input& input = interactive() && input_ == &standard_input_ ? terminal.emplace(*this) : *input_;
  const std::optional<std::string> line = input.answer(question + shown + ": ", secret);
  if (!line) {
    throw Error(Fault::Interrupted, fmt::format("the input ended at the question '{}'", question),
                "give a line for each question; a blank one takes the default");
  }
  return trim(*line).empty() ? fallback : std::string(trim(*line));
}

bool Session::interactive() const {
  return reading_.empty() && ::isatty(STDIN_FILENO) != 0;
}

}  // namespace adit
