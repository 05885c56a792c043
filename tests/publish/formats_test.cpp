#include <sqlite3.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/sqlite.hpp"
#include "base/text.hpp"
#include "ddlgen/sql_literal.hpp"
#include "publish/format.hpp"
#include "publish/json_text.hpp"
#include "tests/base/property.hpp"
#include "tests/change/samples.hpp"
#include "tests/support/files.hpp"
#include "tests/support/temp_folder.hpp"

namespace adit {
namespace {

/// One mapping of `table`, and the messages that it has made.
struct MappedTable {
  MappedTable(const Table& table, const std::string& name, const std::string& url = "nats://h/s",
              const std::string& delimiter = "")
      : format(make_format({{.url = BrokerUrl::parse(url), .format = name, .delimiter = delimiter},
                            table,
                            all_fields(table),
                            &queue,
                            "pipe",
                            "shop"})) {}

  std::span<const Message> add(Operation operation, std::span<const Cell> old_row,
                               std::span<const Cell> new_row) {
    batch.clear();
    format->add_change(batch, {100, 86'400'000'001, "7"}, {TableId{1}, operation, 90, 0, old_row, new_row},
                       2);
    return batch.messages();
  }

  Queue queue;
  Batch batch;
  std::unique_ptr<Format> format;
};

/// The body of an insert of one value, given as text, into a column `v` of that type.
std::string message_of_value(const std::string& format, const Type& type, const std::string& text) {
  Table table = test::sample_table({"v"});
  table.columns[0].type = type;
  std::string bytes;
  append_parsed(bytes, form_of(type.kind), text);
  return MappedTable(table, format)
      .add(Operation::Insert, {}, std::vector<Cell>{{form_of(type.kind), bytes}})[0]
      .body;
}

std::string spelled_in(const std::string& format, const Type& type, const std::string& text) {
  const std::string body = message_of_value(format, type, text);
  const size_t start = body.find(R"({"v":)") + 5;
  return body.substr(start, (format == "JSON" ? body.size() - 2 : body.find(R"(},"source")")) - start);
}

std::string any_awkward_text() {
  return test::any_text({"a",    "N", "n", "?", "\"", "'", "\\", "\n", "\r", "\t", "\x01",
                         "\x7f", "|", "~", ",", "{",  "}", " ",  "é",  "è",  "😀",  "--"},
                        0, 8);
}

double any_double() {
  const double value = test::any_flag() ? std::bit_cast<double>(load<uint64_t>(test::any_bytes(8).data()))
                                        : static_cast<double>(test::any_integer() % 1'000'000'000) / 1e6;
  return std::isnan(value) ? -0.0 : value;
}

TEST_CASE("a JSON message has the operation, the position and both rows, without what was not sent") {
  MappedTable mapped(test::sample_table({"id", "note", "large"}), "JSON");
  const std::vector<Cell> before = {test::text_cell("1"), {}, {Form::NotSent}};
  const std::vector<Cell> after = {test::text_cell("1"), test::text_cell(""), {Form::NotSent}};
  CHECK(
      mapped.add(Operation::Update, before, after)[0].body ==
      R"({"operation":"U","schema":"shop","table":"items","position":"100.2.0","commit_scn":100,"change_seq":2,)"
      R"("transaction_id":"7","commit_time":"2000-01-02T00:00:00.000001Z","old":{"id":"1","note":null},)"
      R"("new":{"id":"1","note":""}})");
  mapped.queue.position = {100, 2, 0};
  CHECK(mapped.add(Operation::Update, before, after).empty());
}

TEST_CASE("JSON spells the values that a number or a plain date cannot hold") {
  CHECK(spelled_in("JSON", {Kind::Decimal}, "1.50") == R"("1.50")");
  CHECK(spelled_in("JSON", {Kind::Int64}, "-9223372036854775808") == "-9223372036854775808");
  CHECK(spelled_in("JSON", {Kind::Float64}, "-0") == "-0.0");
  CHECK(spelled_in("JSON", {Kind::Float32}, "-inf") == R"("-Infinity")");
  CHECK(spelled_in("JSON", {Kind::Bytes}, "\\x00ff") == R"("\\x00ff")");
  CHECK(spelled_in("JSON", {Kind::Date}, "0044-03-15 BC") == R"("-0043-03-15")");
  CHECK(spelled_in("JSON", {Kind::Timestamp}, "0001-01-01 00:00:00 BC") == R"("0000-01-01T00:00:00")");
  CHECK(spelled_in("JSON", {Kind::TimestampTz}, "12345-01-01 01:02:03.5+00") ==
        R"("+12345-01-01T01:02:03.5Z")");
  CHECK(spelled_in("JSON", {Kind::TimestampTz}, "-infinity") == R"("-infinity")");
  std::string mixed;
  append_json_value(mixed, {Form::Bytes, "a"}, Kind::Any);
  append_json_value(mixed, {Form::RawText, "\xff"}, Kind::Text);
  CHECK(mixed == R"({"bytes":"\\x61"}{"text_bytes":"\\xff"})");
}

TEST_CASE("an independent JSON reader gets every name and value back") {
  test::check_property(200, [] {
    const std::string name = "c" + any_awkward_text();
    const std::string text = any_awkward_text();
    const int64_t integer = test::any_integer();
    const double real = std::clamp(any_double(), -1.7e308, 1.7e308);
    Table table = test::sample_table({name, "i", "r"});
    table.name.table = name;
    std::array<Scalar, 2> scalars;
    const std::vector<Cell> row = {test::text_cell(text), scalars[0].set(Form::Int64, integer),
                                   scalars[1].set(real)};
    for (const auto& [format, member] : {std::pair("JSON", "old"), std::pair("DEBEZIUM", "before")}) {
      MappedTable mapped(table, format);
      const Message& message = mapped.add(Operation::Delete, row, {})[0];
      const nlohmann::json read = nlohmann::json::parse(message.body).at(member);
      RC_ASSERT((message.body + message.table).find_first_of("\r\n") == std::string::npos);
      RC_ASSERT(read.at(name).get<std::string>() == text);
      RC_ASSERT(read.at("i").get<int64_t>() == integer);
      RC_ASSERT(std::bit_cast<int64_t>(read.at("r").get<double>()) == std::bit_cast<int64_t>(real));
    }
  });
}

TEST_CASE("DEBEZIUM spells values as the connector does with string decimals") {
  CHECK(spelled_in("DEBEZIUM", {Kind::Decimal}, "-123.450") == R"("-123.450")");
  CHECK(spelled_in("DEBEZIUM", {Kind::Decimal}, "NaN") == R"("NAN")");
  CHECK(spelled_in("DEBEZIUM", {Kind::Date}, "1970-01-02") == "1");
  CHECK(spelled_in("DEBEZIUM", {Kind::Time}, "00:00:01.5") == "1500000");
  CHECK(spelled_in("DEBEZIUM", {Kind::Time, 0, 0, "time(3) without time zone"}, "00:00:01.5") == "1500");
  CHECK(spelled_in("DEBEZIUM", {Kind::Timestamp}, "2018-06-20 15:13:16.945104") == "1529507596945104");
  CHECK(spelled_in("DEBEZIUM", {Kind::Timestamp, 0, 0, "timestamp(0) without time zone"},
                   "1969-12-31 23:59:59") == "-1000");
  CHECK(spelled_in("DEBEZIUM", {Kind::Timestamp}, "infinity") == "9223372036825200000");
  CHECK(spelled_in("DEBEZIUM", {Kind::Timestamp}, "294276-12-31 23:59:59") == "9224318015999000000");
  CHECK(spelled_in("DEBEZIUM", {Kind::TimestampTz}, "2019-07-09 02:28:57.123456+00") ==
        R"("2019-07-09T02:28:57.123456Z")");
  CHECK(spelled_in("DEBEZIUM", {Kind::Bytes}, "\\x3039") == R"("MDk=")");
  CHECK(spelled_in("DEBEZIUM", {Kind::Bytes}, "\\x") == R"("")");
  CHECK(spelled_in("DEBEZIUM", {Kind::Native, 0, 0, "integer[]"}, "{{1,NULL},{3,4}}") == "[[1,null],[3,4]]");
  CHECK(spelled_in("DEBEZIUM", {Kind::Native, 0, 0, "numeric(5,2)[]"}, "{1.50,NaN}") == R"(["1.50","NAN"])");
  CHECK(spelled_in("DEBEZIUM", {Kind::Native, 0, 0, "real[]"}, "{Infinity,NaN,1}") ==
        R"(["Infinity","NaN",1.0])");
  CHECK(spelled_in("DEBEZIUM", {Kind::Native, 0, 0, "integer[]"}, "[0:1]={1,2}") == R"("[0:1]={1,2}")");
}

TEST_CASE("DEBEZIUM gives every array of texts back") {
  test::check_property(200, [] {
    std::vector<std::string> elements(test::any_between(0, 3));
    std::vector<std::string> quoted;
    for (std::string& element : elements) {
      element = test::any_flag() ? "NULL" : any_awkward_text();
      quoted.push_back('"' + replace_all(replace_all(element, "\\", "\\\\"), "\"", "\\\"") + '"');
    }
    const std::string body =
        message_of_value("DEBEZIUM", {Kind::Native, 0, 0, "text[]"}, "{" + join(quoted, ",") + "}");
    RC_ASSERT(nlohmann::json::parse(body).at("after").at("v").get<std::vector<std::string>>() == elements);
  });
}

TEST_CASE("in DEBEZIUM a change of key is a delete, on Kafka a tombstone, and an insert") {
  Table table = test::sample_table({"id"});
  table.columns[0].key = true;
  const auto outline = [&](const std::string& url, const Position& had) {
    MappedTable mapped(table, "DEBEZIUM", url);
    mapped.queue.position = had;
    std::vector<std::string> lines;
    for (const Message& message : mapped.add(Operation::Update, std::vector{test::text_cell("a")},
                                             std::vector{test::text_cell("b")})) {
      const std::string operation =
          message.tombstone ? "-" : nlohmann::json::parse(message.body).value("op", "");
      lines.push_back(join({operation, message.key, message.extra_name, message.extra_value}, " "));
    }
    return join(lines, "\n");
  };
  const std::string removal = R"( {"id":"a"} __debezium.newkey {"id":"b"})"
                              "\n";
  const std::string insert = R"(c {"id":"b"} __debezium.oldkey {"id":"a"})";
  CHECK(outline("kafka://h/t", {}) == "d" + removal + "-" + removal + insert);
  CHECK(outline("nats://h/s", {}) == "d" + removal + insert);
  CHECK(outline("nats://h/s", {100, 2, 0}) == insert);
}

TEST_CASE("DELIMITED can be split again, whatever the values and the delimiter") {
  test::check_property(300, [] {
    const auto delimiter = test::any_of<std::string>({"|", ",", "\t", "~~", "|~|", "é", " ", "-", "\""});
    std::vector<std::string> values(test::any_between(1, 4));
    std::vector<Cell> row;
    for (std::string& value : values) {
      value = test::any_flag() ? any_awkward_text() : test::any_of<std::string>({"<N>", "<?>", "\\N", ""});
      row.push_back(value == "<N>" ? Cell{} : value == "<?>" ? Cell{Form::NotSent} : test::text_cell(value));
    }
    MappedTable mapped(test::sample_table(std::vector<std::string>(row.size(), "c")), "DELIMITED",
                       "nats://h/s", delimiter);
    const std::string body = mapped.add(Operation::Insert, {}, row)[0].body;
    std::vector<std::string> read(1);
    for (size_t at = 0; at < body.size(); ++at) {
      if (body[at] == '\\') {
        const char c = body.at(++at);
        const size_t named = std::string_view("nrt").find(c);
        read.back() +=
            c == 'N' || c == '?' ? std::string{'<', c, '>'} : std::string(1, named < 3 ? "\n\r\t"[named] : c);
      } else if (body.compare(at, delimiter.size(), delimiter) == 0) {
        read.emplace_back();
        at += delimiter.size() - 1;
      } else {
        read.back() += body[at];
      }
    }
    RC_ASSERT(read == values);
    RC_ASSERT(is_clean_text(body) && body.find_first_of("\r\n") == std::string::npos);
  });
}

TEST_CASE("SQLite reads every literal as the very value") {
  const test::TempFolder folder;
  test::write_file(folder.path() / "empty.db", "");
  sqlite::Database database(DatabaseUrl::parse("sqlite:empty.db", folder.path()));
  const auto select = [&](Cell cell) {
    std::string sql = "SELECT ";
    append_sqlite_literal(sql, cell);
    sqlite::Statement statement = database.prepare(sql);
    statement.step();
    return statement;
  };
  test::check_property(3000, [&] {
    const double real = any_double();
    const sqlite::Statement read = select(Scalar().set(real));
    RC_ASSERT(sqlite3_column_type(read.handle(), 0) == SQLITE_FLOAT);
    RC_ASSERT(std::bit_cast<int64_t>(sqlite3_column_double(read.handle(), 0)) ==
              std::bit_cast<int64_t>(real));
  });
  test::check_property(200, [&] {
    const auto form = test::any_of<Form>({Form::Text, Form::RawText, Form::Bytes});
    const std::string bytes =
        form == Form::Text ? any_awkward_text() : test::any_bytes(test::any_between(0, 5));
    const sqlite::Statement read = select({form, bytes});
    RC_ASSERT(sqlite3_column_type(read.handle(), 0) == (form == Form::Bytes ? SQLITE_BLOB : SQLITE_TEXT));
    RC_ASSERT(std::string(read.text(0)) == bytes);
  });
}

}  // namespace
}  // namespace adit
