#pragma once

#include <span>
#include <string>
#include <vector>

#include "publish/position.hpp"

namespace adit {

/// How far one subject or topic has got.
struct Queue {
  std::string name;
  /// The broker has every message up to this one.
  Position position;
  /// It has had nothing yet, or comes back after it was unpublished, so the trail owes it nothing.
  bool is_new = true;
  /// In JetStream: the stream's number for the last message that it took for this queue, and the number up to
  /// which the stream is known to hold no later one.
  uint64_t stored_as = 0;
  uint64_t searched_to = 0;
  /// For the sink's own use.
  size_t handle = 0;

  bool operator==(const Queue&) const = default;
};

struct Message {
  Queue* queue = nullptr;
  Position position;
  /// An Operation's letter, or S for an event.
  char operation = 0;
  /// `schema.table`, fit for a header.
  std::string table;
  /// Empty if it has none.
  std::string key;
  std::string body;
  /// Its body is null rather than empty.
  bool tombstone = false;
  /// One more header, if this is not null.
  const char* extra_name = nullptr;
  std::string extra_value;
};

/// The headers that every message has.
constexpr const char* operation_header = "Adit-Operation";
constexpr const char* position_header = "Adit-Position";
constexpr const char* table_header = "Adit-Table";

/// Messages in the order of the trail. Their memory is used again, so that making one allocates nothing.
class Batch {
 public:
  /// An empty message, which lives until the next call.
  Message& add() {
    if (count_ > 0) bytes_ += messages_[count_ - 1].body.size();
    if (count_ == messages_.size()) messages_.emplace_back();
    Message& message = messages_[count_++];
    for (std::string* text : {&message.key, &message.body, &message.extra_value}) text->clear();
    message.tombstone = false;
    message.extra_name = nullptr;
    return message;
  }

  std::span<const Message> messages() const { return {messages_.data(), count_}; }
  bool full() const {
    return count_ >= most_messages ||
           (count_ > 0 && bytes_ + messages_[count_ - 1].body.size() >= most_bytes);
  }

  void clear() {
    for (size_t index = 0; index < count_; ++index) {
      if (messages_[index].body.capacity() > most_kept) std::string().swap(messages_[index].body);
    }
    count_ = bytes_ = 0;
  }

 private:
  static constexpr size_t most_messages = 4096;
  static constexpr size_t most_bytes = size_t{4} << 20;
  static constexpr size_t most_kept = 4096;

  std::vector<Message> messages_;
  size_t count_ = 0;
  /// Of all bodies but the last.
  size_t bytes_ = 0;
};

}  // namespace adit
