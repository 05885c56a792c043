#pragma once

#include <string>

#include "tests/support/process.hpp"
#include "tests/support/temp_folder.hpp"
#include "tests/support/text.hpp"

namespace adit::test {

// Debian's Chromium without a screen, driven through chromedriver. It can reach nothing but 127.0.0.1.
// Elements are named by CSS selectors, and a call that needs one waits for it.
class Browser {
 public:
  Browser();
  ~Browser();
  Browser(const Browser&) = delete;
  Browser& operator=(const Browser&) = delete;

  void open(const std::string& url);
  void click(const std::string& selector);
  // Replaces what a field holds, key by key.
  void type(const std::string& selector, const std::string& keys);

  // Runs the body of a function in the page, and gives what it returns or promises, as text.
  std::string evaluate(const std::string& script);
  // The text of every such element, with a `|` after each. It does not wait.
  std::string text(const std::string& selector);
  // Waits until that text has `part`. Throws otherwise, quoting it.
  void await_text(const std::string& selector, const std::string& part);
  // What the console has shown as errors since the last call.
  Lines errors();

 private:
  // Gives the answer's value as JSON. Throws on an error.
  std::string command(const std::string& path, const std::string& parameters);
  void act_on(const std::string& selector, const std::string& action, const std::string& parameters);

  TempFolder home_;
  int port_;
  Process driver_;
  std::string session_ = "/session";
};

}  // namespace adit::test
