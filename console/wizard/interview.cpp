#include "console/wizard/interview.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"

namespace adit::wizard {
namespace {

constexpr int most_tries = 10;

}  // namespace

void Interview::say(const std::string& text) const {
  if (session_.style() == Style::Text) session_.report().print(text + "\n");
}

void Interview::hear(bool warning, const std::string& message) {
  if (!warning || heard_.insert(message).second) outer_->hear(warning, message);
}

void Interview::insist(const std::function<void()>& part) {
  for (int tries = 1;; ++tries) {
    try {
      return part();
    } catch (const std::exception& failure) {
      const Error error = Error::from(failure);
      if (error.fault() == Fault::Interrupted) throw;
      outer_->hear(true, fmt::format("{}; {}", error.cause(), error.cure()));
      if (tries == most_tries)
        throw Error(Fault::Interrupted, "ten answers in a row were refused", "run SETUP WIZARD again");
    }
  }
}

void Interview::ask(const std::string& question, const std::string& fallback,
                    const std::function<void(const std::string&)>& take) {
  bool repeated = false;
  insist([&] {
    // A script's next line was most likely meant for the next question, so a blank one must not pass here.
    const bool has_default = !std::exchange(repeated, true) || session_.interactive();
    const std::string answer = session_.ask(question, has_default ? fallback : "");
    if (answer.empty()) throw refusal("there is no default", "type an answer");
    take(answer);
  });
}

std::string Interview::choose(const std::string& question, const std::vector<std::string>& choices) {
  std::string chosen;
  ask(fmt::format("{} ({})", question, join(choices, "/")), choices.front(), [&](const std::string& answer) {
    std::vector<std::string> fitting = choices;
    std::erase_if(fitting, [&](const std::string& choice) { return !choice.starts_with(lower(answer)); });
    if (std::ranges::count(choices, lower(answer)) > 0) fitting = {lower(answer)};
    if (fitting.size() != 1)
      throw refusal("that is not one of the choices", "answer " + join(choices, " or "));
    chosen = fitting.front();
  });
  return chosen;
}

bool Interview::confirm(const std::string& question, bool fallback) {
  return choose(question, {fallback ? "yes" : "no", fallback ? "no" : "yes"}) == "yes";
}

bool is_none(const std::string& answer) {
  return answer == "-" || same_ignoring_case(answer, "none") || same_ignoring_case(answer, "no");
}

std::vector<std::string> split_names(const std::string& text, std::string_view separators) {
  std::vector<std::string> parts(1);
  bool quoted = false;
  for (const char letter : text) {
    quoted = quoted != (letter == '"');
    if (quoted || separators.find(letter) == std::string_view::npos) {
      parts.back() += letter;
    } else {
      parts.emplace_back();
    }
  }
  std::erase(parts, "");
  return parts;
}

Error refusal(const std::string& cause, const std::string& cure) {
  return {Fault::BadSetting, cause, cure};
}

}  // namespace adit::wizard
