// Prints a pipeline's changes, and goes on where it left off when it is run again.
//
//     cmake -S . -B build && cmake --build build
//     build/print_changes DATA_DIR NAME [--once]
#include <adit/subscriber.hpp>
#include <csignal>
#include <iostream>

namespace {

adit::client::Subscriber* running = nullptr;

void print(const char* label, const adit::client::Row& row) {
  if (!row.empty()) std::cout << ' ' << label;
  for (const adit::client::Value& value : row) {
    std::cout << ' ' << value.column << '='
              << (value.state == adit::client::Value::State::Null ? "NULL" : value.text);
  }
}

void print(const adit::client::Change& change) {
  std::cout << change.operation << ' ' << change.schema << '.' << change.table;
  print("old:", change.old_row);
  print("new:", change.new_row);
  // A change counts as handled once this returns, so it must not stay in a buffer.
  if (!(std::cout << '\n' << std::flush)) throw std::runtime_error("cannot write");
}

}  // namespace

int main(int count, char** arguments) {
  if (count < 3) {
    std::cerr << "Usage: print_changes DATA_DIR NAME [--once]\n";
    return 2;
  }
  try {
    adit::client::Subscriber subscriber(arguments[1], arguments[2]);
    const auto callback = [](const adit::client::Change& change) { print(change); };
    if (count > 3) {
      subscriber.catch_up(callback);
      return 0;
    }
    running = &subscriber;
    for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { running->stop(); });
    subscriber.run(callback);
    for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, SIG_DFL);
  } catch (const std::exception& failure) {
    std::cerr << failure.what() << '\n';
    return 1;
  }
}
