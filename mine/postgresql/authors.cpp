#include "mine/postgresql/authors.hpp"

#include <nlohmann/json.hpp>

#include "base/text.hpp"

namespace adit::postgresql {
namespace {

constexpr size_t longest_authorship = size_t{64} << 10;
/// Bounds what invented messages can make mine keep.
constexpr size_t most_remembered_tables = 4096;

std::string fact_text(const nlohmann::json& fact) {
  if (fact.is_number_integer()) return fact.dump();
  return fact.is_string() && is_clean_text(fact.get_ref<const std::string&>()) ? fact.get<std::string>() : "";
}

/// From microseconds since 1970, as far as every target holds them.
std::optional<int64_t> fact_time(const nlohmann::json& fact) {
  constexpr int64_t start_of_2000 = 946'684'800'000'000;
  constexpr int64_t start_of_10000 = 253'402'300'800'000'000;
  const int64_t time = to_integer(fact_text(fact)).value_or(-1);
  return time >= 0 && time < start_of_10000 ? std::optional(time - start_of_2000) : std::nullopt;
}

}  // namespace

Authorship parse_authorship(std::string_view content) {
  constexpr size_t first_fact = 2;
  if (content.size() > longest_authorship) return {};
  const nlohmann::json facts = nlohmann::json::parse(content, nullptr, false);
  if (!facts.is_array() || facts.size() != first_fact + audit_count) return {};
  Authorship authorship{static_cast<Oid>(number(fact_text(facts[0]))), fact_time(facts[1])};
  for (const MetadataColumn& column : metadata_columns) {
    if (!is_audit(column.metadata)) continue;
    const nlohmann::json& fact = facts[first_fact + audit_place(column.metadata)];
    std::string& bytes = authorship.author.emplace_back();
    if (column.form == Form::Text) {
      bytes = fact_text(fact);
    } else if (const auto value =
                   column.form == Form::Int64 ? to_integer(fact_text(fact)) : fact_time(fact)) {
      put(bytes, *value);
    }
  }
  return authorship;
}

void Authors::begin_transaction() {
  if (std::exchange(latest_, nullptr) != nullptr) by_table_.clear();
}

void Authors::take(std::string_view content) {
  Authorship authorship = parse_authorship(content);
  if (latest_ != nullptr && (latest_->time != authorship.time || by_table_.size() >= most_remembered_tables))
    by_table_.clear();
  const uint64_t root = authorship.root;
  latest_ = &by_table_.insert_or_assign(root, std::move(authorship)).first->second;
}

const Authorship& Authors::of(uint64_t table) {
  // A statement on a table also writes its heirs, without firing their statement triggers.
  if (latest_->root == table || inherits(table, latest_->root)) return *latest_;
  const auto found = by_table_.find(table);
  return found == by_table_.end() ? unknown_ : found->second;
}

bool Authors::inherits(uint64_t child, uint64_t ancestor) {
  if (const auto known = inheritance_.find({child, ancestor}); known != inheritance_.end())
    return known->second;
  if (inheritance_.size() >= most_remembered_tables) inheritance_.clear();
  catalog_.await_streamed();
  return inheritance_[{child, ancestor}] = catalog_.holds(
             "WITH RECURSIVE up(oid) AS (SELECT $1::oid UNION SELECT inhparent FROM pg_inherits JOIN up ON "
             "inhrelid = up.oid) SELECT true FROM up WHERE oid = $2",
             {std::to_string(child), std::to_string(ancestor)});
}

}  // namespace adit::postgresql
