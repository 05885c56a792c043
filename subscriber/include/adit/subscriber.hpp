#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

/// Calls a function for each change that Adit has mined on this machine, and resumes where it left off.
/// It needs C++17. In CMake: `find_package(Adit REQUIRED)`, and link `Adit::Subscriber`.
#pragma GCC visibility push(default)
namespace adit::client {

/// One column of one row.
struct Value {
  enum class State { Present, Null, NotSent };

  std::string_view column;
  State state = State::Null;
  /// As in Adit's CSV files, which is how PostgreSQL prints it; empty unless it is present.
  std::string_view text;
};

struct Row : std::vector<Value> {
  /// Throws std::out_of_range if the row has no column of exactly that name.
  const Value& value(std::string_view column) const;
};

/// It and all that it views live until the callback returns.
struct Change {
  /// `I`, `U` or `D`; `L` for a loaded row, `T` for a truncation, and `S` for a schema change.
  char operation = 0;
  std::string_view schema;
  std::string_view table;
  std::int64_t commit_scn = 0;
  std::int64_t change_seq = 0;
  /// 0 but for schema changes. These three numbers rise from each call to the next.
  std::int64_t part = 0;
  /// Each is empty if the operation has no such row.
  Row old_row;
  Row new_row;
  /// The line that SUBSCRIBE prints, without its end.
  std::string_view json;
};

/// Its text is `ERR-nnnn: cause; cure`.
class Failure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Options {
  /// Named as in a command, such as `public.sales`. Empty for all tables.
  std::vector<std::string> tables;
  /// A name that is new begins after the newest change in the trail, rather than with the oldest.
  bool from_now = false;
};

class Subscriber {
 public:
  using Callback = std::function<void(const Change&)>;

  /// `data_dir` is the pipeline's DATA_DIR, such as `adit.adit`, which this user must be able to write.
  /// From now on the trail is kept for `name`, until `adit UNSUBSCRIBE name`. One reader at a time may use
  /// it.
  Subscriber(const std::filesystem::path& data_dir, const std::string& name, const Options& options = {});
  Subscriber(const Subscriber&) = delete;
  Subscriber& operator=(const Subscriber&) = delete;
  ~Subscriber();

  /// Each calls back on this thread, in commit order: `run` until `stop`, and `catch_up` until it has had all
  /// that is mined. A change counts as handled when the callback returns. If that throws, the exception
  /// passes through, and the next run begins with the same change. After a crash, the last 200 ms may come
  /// again.
  void run(const Callback& callback);
  void catch_up(const Callback& callback);

  /// Ends the present run, or else the next. The callback, any thread and a signal handler may call it.
  void stop() noexcept;

 private:
  class [[gnu::visibility("hidden")]] State;
  std::unique_ptr<State> state_;
};

}  // namespace adit::client
#pragma GCC visibility pop
