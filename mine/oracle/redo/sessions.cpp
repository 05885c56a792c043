#include "mine/oracle/redo/sessions.hpp"

#include "base/text.hpp"

namespace adit::oracle {
namespace {

/// No fact of Oracle's is longer, and no server has more sessions.
constexpr size_t most_session_fact = 256;
constexpr size_t most_sessions = 100'000;

}  // namespace

Author Sessions::author_in(const Vector& vector) {
  const Field& numbers = vector.field(1);
  const uint32_t sid = numbers.size() >= 8 ? numbers.u32(4) : numbers.u16(0);
  Author author(audit_count);
  put<int64_t>(author[audit_place(Metadata::SessionId)], sid);
  constexpr size_t serial = audit_place(Metadata::SessionStart);
  put<int64_t>(author[serial], numbers.u16(2));
  const auto take = [&](Metadata metadata, size_t field) {
    const std::string_view text = vector.text(field);
    if (text.size() <= most_session_fact && is_clean_text(text)) author[audit_place(metadata)] = text;
  };

  if (vector.opcode() == opcode::session_again) {
    const auto known = described_.find(sid);
    if (known != described_.end() && known->second[serial] == author[serial]) author = known->second;
    take(Metadata::TransactionName, 2);
    take(Metadata::LoginUser, 8);
    return author;
  }
  take(Metadata::LoginUser, 3);
  take(Metadata::OsUser, 5);
  take(Metadata::Machine, 6);
  take(Metadata::OsTerminal, 7);
  take(Metadata::OsProcess, 8);
  take(Metadata::OsProgram, 9);
  if (described_.size() >= most_sessions) described_.clear();
  described_[sid] = author;
  take(Metadata::CurrentUser, 2);
  take(Metadata::ClientInfo, 4);
  take(Metadata::TransactionName, 10);
  return author;
}

}  // namespace adit::oracle
