#include "adit/subscriber.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <nlohmann/json.hpp>

#include "publish/subscription.hpp"

namespace adit::client {
namespace {

/// The DDC file is not read, so an application needs no access to the passwords in it.
Settings settings_of(const Path& data_dir) {
  const Path folder = std::filesystem::absolute(data_dir);
  const auto registry =
      nlohmann::json::parse(read_file(folder / "pipeline.json").value_or(""), nullptr, false);
  if (!registry.is_object()) {
    throw Error(Fault::NotConfigured, folder.string() + " holds no pipeline",
                "name the DATA_DIR of one in which a table is prepared; by default it ends in .adit");
  }
  Settings settings(registry.value("ddc_file", ""));
  settings.set("DATA_DIR", folder);
  return settings;
}

Subject subject_of(const std::string& text) {
  std::vector<Name> parts(1);
  bool inside = false;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '.' && !inside) {
      parts.emplace_back();
    } else if (text[at] != '"' || (inside && text[at + 1] == '"' && ++at > 0)) {
      parts.back().text += text[at];
    } else {
      inside = !inside;
      parts.back().quoted = true;
    }
  }
  if (inside || parts.size() > 2 || std::ranges::any_of(parts, &Name::empty))
    throw Error(Fault::Syntax, text + " is not a table's name", "write schema.table");
  return {parts.size() == 2 ? parts.front() : Name{}, parts.back()};
}

/// A file lock keeps out other processes only.
class NameInUse {
 public:
  explicit NameInUse(const Path& lock) : lock_(std::filesystem::weakly_canonical(lock)) {
    const std::lock_guard guard(mutex);
    if (!locks.insert(lock_).second)
      throw Error(Fault::Process, "this process reads under that name already", "use another name");
  }
  NameInUse(const NameInUse&) = delete;
  NameInUse& operator=(const NameInUse&) = delete;
  ~NameInUse() {
    const std::lock_guard guard(mutex);
    locks.erase(lock_);
  }

 private:
  static inline std::mutex mutex;
  static inline std::set<Path> locks;
  Path lock_;
};

/// `texts` keeps the spellings, and its memory from one change to the next.
void fill_row(Row& row, std::vector<std::string>& texts, const Fields& fields, std::span<const Cell> cells) {
  row.resize(cells.empty() ? 0 : fields.size());
  texts.resize(std::max(texts.size(), row.size()));
  for (size_t index = 0; index < row.size(); ++index) {
    const Cell cell = cells[fields[index].place];
    texts[index].clear();
    if (cell.form != Form::Text) append_text(texts[index], cell);
    row[index] = {fields[index].column.name,
                  cell.has_value()          ? Value::State::Present
                  : cell.form == Form::Null ? Value::State::Null
                                            : Value::State::NotSent,
                  cell.form == Form::Text ? cell.bytes : texts[index]};
  }
}

}  // namespace

class Subscriber::State {
 public:
  State(const Path& data_dir, const std::string& name, const Options& options)
      : settings_(settings_of(data_dir)),
        request_{name, {}, options.from_now},
        name_(BookmarkFile(settings_, subscriber_reader(name)).lock_path()) {
    for (const std::string& table : options.tables) request_.tables.push_back(subject_of(table));
    subscription_.emplace(settings_, request_);
  }

  void run(const Callback& callback, bool follow) {
    try {
      if (!subscription_) subscription_.emplace(settings_, request_);
      subscription_->run({.take = [&](const Delivery& delivery) { callback(change_of(delivery)); },
                          .stopped = [this] { return stopping_.load(); }},
                         follow);
      stopping_ = false;
    } catch (const Error& error) {
      subscription_.reset();
      throw Failure(error.what());
    } catch (...) {
      subscription_.reset();
      throw;
    }
  }

  void stop() { stopping_ = true; }

 private:
  const Change& change_of(const Delivery& delivery) {
    const adit::Change& mined = delivery.change != nullptr ? *delivery.change : adit::Change{};
    change_.operation = delivery.change != nullptr ? static_cast<char>(mined.operation) : 'S';
    change_.schema = delivery.table.name.schema;
    change_.table = delivery.table.name.table;
    change_.commit_scn = delivery.position.commit_scn;
    change_.change_seq = delivery.position.sequence;
    change_.part = delivery.position.part;
    fill_row(change_.old_row, old_texts_, delivery.fields, mined.old_row);
    fill_row(change_.new_row, new_texts_, delivery.fields, mined.new_row);
    change_.json = delivery.json;
    return change_;
  }

  Settings settings_;
  SubscriptionRequest request_;
  NameInUse name_;
  std::optional<Subscription> subscription_;
  std::atomic<bool> stopping_ = false;
  Change change_;
  std::vector<std::string> old_texts_;
  std::vector<std::string> new_texts_;
};

const Value& Row::value(std::string_view column) const {
  const auto found = std::ranges::find(*this, column, &Value::column);
  if (found == end()) throw std::out_of_range("the row has no column " + std::string(column));
  return *found;
}

Subscriber::Subscriber(const std::filesystem::path& data_dir, const std::string& name,
                       const Options& options) {
  try {
    state_ = std::make_unique<State>(data_dir, name, options);
  } catch (const std::exception& failure) {
    throw Failure(Error::from(failure).what());
  }
}

Subscriber::~Subscriber() = default;

void Subscriber::run(const Callback& callback) {
  state_->run(callback, true);
}

void Subscriber::catch_up(const Callback& callback) {
  state_->run(callback, false);
}

void Subscriber::stop() noexcept {
  state_->stop();
}

}  // namespace adit::client
