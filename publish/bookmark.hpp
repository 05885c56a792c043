#pragma once

#include <map>
#include <optional>

#include "base/broker_url.hpp"
#include "config/settings.hpp"
#include "publish/batch.hpp"

/// What brokers' outputs and subscribers keep in `DATA_DIR/messages`, each under its name as a trail reader.
namespace adit {

/// `NATS.host:port`, `KAFKA.host:port` or `SUBSCRIBER.name`.
std::string output_name(const BrokerUrl& url);
std::string subscriber_reader(const std::string& name);
bool is_subscriber(const std::string& reader);
/// Whether it is either.
bool reads_messages(const std::string& reader);

struct Bookmark {
  /// The commit that its reader starts after.
  Scn after = 0;
  /// By subject or topic. A subscriber has one, without a name.
  std::map<std::string, Queue> queues;
  /// Tells which mappings the output has taken up.
  std::string mappings;
  /// The ids of the columns that COLUMNS has named, by table id and name, so that a rename keeps them.
  std::map<std::string, uint32_t> columns;

  bool operator==(const Bookmark&) const = default;
};

class BookmarkFile {
 public:
  BookmarkFile(const Settings& settings, std::string reader);

  const std::string& reader() const { return reader_; }
  /// Keeps out a second reader of that name, in another process.
  Path lock_path() const { return path(".lock"); }

  /// Nothing if the reader is new.
  std::optional<Bookmark> load() const;
  /// Durably, unless it is what was saved last.
  void save(const Bookmark& bookmark);

  /// What keeps the output from publishing, and a stamp that differs after each try.
  std::optional<Error> trouble() const;
  std::string trouble_stamp() const { return file_stamp(path(".error")); }
  /// Null forgets it.
  void set_trouble(const Error* error) const;

  /// From now on, the trail is kept for the reader.
  void hold_trail() const;
  /// Forgets the reader, and lets the trail go. False if it was not known.
  bool remove() const;

 private:
  Path path(const char* ending) const { return data_dir_ / "messages" / (reader_ + ending); }

  Path data_dir_;
  std::string reader_;
  std::optional<Bookmark> saved_;
};

/// The readers that have a bookmark or hold the trail, sorted.
std::vector<std::string> message_readers(const Settings& settings);

/// The highest commit that any of them has had a message of.
Scn highest_message_scn(const Settings& settings);

}  // namespace adit
