#include "tests/support/browser.hpp"

#include <nlohmann/json.hpp>

#include "tests/support/http.hpp"
#include "tests/support/ports.hpp"
#include "tests/support/wait.hpp"

namespace adit::test {

Browser::Browser()
    : port_(free_port()),
      driver_({.words = {"/usr/bin/chromedriver", "--port=" + std::to_string(port_)},
               .environment = {"HOME=" + home_.path().string(), "TMPDIR=" + home_.path().string()}}) {
  wait_until("chromedriver answers", [this] { return http(port_, "GET", "/status").status == 200; });
  // Over a pipe, Chromium ends with its driver. As root it cannot have its sandbox.
  const nlohmann::json session = nlohmann::json::parse(command("", R"({"capabilities": {"alwaysMatch": {
    "goog:loggingPrefs": {"browser": "SEVERE"},
    "goog:chromeOptions": {"args": [
      "--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--remote-debugging-pipe",
      "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--window-size=1400,1400"]}}}})"));
  session_ += "/" + session.at("sessionId").get<std::string>();
}

Browser::~Browser() {
  http(port_, "DELETE", session_);
}

std::string Browser::command(const std::string& path, const std::string& parameters) {
  const HttpAnswer answer = http(port_, "POST", session_ + path, {}, parameters);
  if (answer.status != 200)
    throw std::runtime_error(path + " " + parameters + ": " + answer.body.substr(0, 500));
  return nlohmann::json::parse(answer.body).at("value").dump();
}

void Browser::open(const std::string& url) {
  command("/url", nlohmann::json{{"url", url}}.dump());
}

void Browser::act_on(const std::string& selector, const std::string& action, const std::string& parameters) {
  std::string failure;
  // The page may replace the element between the two steps.
  const bool done = eventually([&] {
    try {
      const auto element = nlohmann::json::parse(
          command("/element", nlohmann::json{{"using", "css selector"}, {"value", selector}}.dump()));
      command("/element/" + element.front().get<std::string>() + action, parameters);
      return true;
    } catch (const std::runtime_error& error) {
      failure = error.what();
      return false;
    }
  });
  if (!done) throw std::runtime_error(selector + ": " + failure);
}

void Browser::click(const std::string& selector) {
  act_on(selector, "/click", "{}");
}

void Browser::type(const std::string& selector, const std::string& keys) {
  // WebDriver's codes for Control with A, letting go, and Backspace.
  act_on(selector, "/value", nlohmann::json{{"text", "\uE009a\uE000\uE003" + keys}}.dump());
}

std::string Browser::evaluate(const std::string& script) {
  const auto value = nlohmann::json::parse(
      command("/execute/sync", nlohmann::json{{"script", script}, {"args", nlohmann::json::array()}}.dump()));
  return value.is_string() ? value.get<std::string>() : value.dump();
}

std::string Browser::text(const std::string& selector) {
  return evaluate("return [...document.querySelectorAll(" + nlohmann::json(selector).dump() +
                  ")].map((node) => node.textContent + '|').join('')");
}

void Browser::await_text(const std::string& selector, const std::string& part) {
  if (eventually([&] { return text(selector) == Containing{part}; })) return;
  throw std::runtime_error(selector + " never had " + part + ", but: " + text(selector));
}

Lines Browser::errors() {
  Lines messages;
  for (const auto& entry : nlohmann::json::parse(command("/se/log", R"({"type": "browser"})")))
    messages.push_back(entry.at("message"));
  return messages;
}

}  // namespace adit::test
