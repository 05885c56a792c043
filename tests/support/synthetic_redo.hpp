#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

// SYNTHETIC Oracle redo. These bytes follow the same description of the format as Adit's reader, so a test
// with them shows agreement with that description, not with Oracle.
namespace adit::test::synthetic {

// Values as Oracle stores them; an empty one is NULL.
using Row = std::vector<std::string>;

// Plain decimal notation as a NUMBER.
std::string number(const std::string& text);
inline std::string number(int64_t value) {
  return number(std::to_string(value));
}

struct Column {
  std::string name;
  int type = 1;
  // Members that replace the defaults, such as `,"scale":2`.
  std::string more;
};

struct Table {
  uint32_t object = 0;
  std::string name;
  std::vector<Column> columns;
  uint64_t property = 0;
  std::vector<uint32_t> partitions;
};

// A dictionary of tables in the schema SHOP. Each has its first column for a key, and logs all columns.
std::string dictionary(int64_t scn, const std::vector<Table>& tables);

struct Server {
  bool big_endian = false;
  uint32_t block_size = 512;
  uint32_t compatibility = 0x13000000;
  uint32_t database = 77;
  uint32_t incarnation = 5;
  uint16_t thread = 1;
  uint16_t container = 3;
};

struct Vector {
  int layer = 0;
  int code = 0;
  std::vector<std::string> fields;
  uint32_t data_object = 0;
  int undo_segment = 0;
  bool encrypted = false;
};

// One pair of an undo and a row vector.
struct Piece {
  uint32_t object = 0;
  // The row vector's code, and the statement's: 1 update, 2 insert, 4 delete; 0 for no supplemental logging.
  int code = 2;
  int statement = 2;
  // By segment column. For any code but 5 they are consecutive.
  std::map<int, std::string> before;
  std::map<int, std::string> after;
  std::map<int, std::string> supplemental;
  int piece_flags = 0x2c;
  // 8 for the first piece of a change, 4 for the last.
  int run_flags = 0x0c;
  // The undo is logged in two parts, cut within this field; 0 for one part.
  size_t split_field = 0;
  bool packed = false;
};

// Writes one database's logs. Each record takes the next SCN, and a transaction is known by a number.
// The server's clock stands at 2026-03-07 03:44:40, which is 01:44:40 in UTC.
class Logs {
 public:
  explicit Logs(Server its_server = {}) : server(its_server) {}

  int begin(const std::string& login = "");
  void insert(int transaction, uint32_t object, const Row& row);
  void remove(int transaction, uint32_t object, const Row& row);
  // With `logs_all`, the columns that stay are supplemental data.
  void update(int transaction, uint32_t object, const Row& before, const Row& after, bool logs_all = true);
  void change_many(int transaction, uint32_t object, const std::vector<Row>& rows, bool inserts);
  void add(int transaction, const Piece& piece);
  // Takes back the last pairs, as a rollback to a savepoint does.
  void take_back(int transaction, int count);
  // Each returns its SCN.
  int64_t commit(int transaction, bool rolls_back = false);
  int64_t ddl(int command, uint32_t object, const std::string& table, const std::string& text);
  int64_t commit_insert(uint32_t object, const Row& row);
  void add(const std::vector<Vector>& vectors);

  // Records are dealt out among the parts in turn, so that with several the file's order is not theirs.
  void end_group(size_t parts = 1);
  // The whole of the present log; the next record is in the next one.
  std::string end_log();
  // The present log as an online one, with its groups so far and as many blank blocks.
  std::string online_log();

  Server server;
  uint32_t sequence = 1;
  // Of the last record.
  int64_t scn = 1000;
  // While set, records share one SCN.
  bool holds_scn = false;
  // Whether pairs are remembered for `take_back`.
  bool remembers = true;

 private:
  struct Undo {
    std::string header;
    Vector row;
  };

  void put(std::string& bytes, size_t at, uint64_t value, size_t size) const;
  std::string xid_field(int transaction, size_t size, size_t at) const;
  Vector row_vector(const Piece& piece, int code, const std::map<int, std::string>& values) const;
  void add_pair(int transaction, const Vector& undo_row, const std::vector<std::string>& supplement,
                const Vector& row, size_t split_field);
  std::string sealed(std::string block, uint32_t number) const;
  std::string header(bool current) const;

  int64_t first_scn_ = 1000;
  int transactions_ = 0;
  uint32_t rows_ = 0;
  uint16_t sub_scn_ = 1;
  std::map<int, std::vector<Undo>> undo_;
  std::vector<std::string> records_;
  std::string blocks_;
};

}  // namespace adit::test::synthetic
