#include "apply/postgresql/inserter.hpp"

#include <fmt/core.h>

#include "apply/postgresql/copy_rows.hpp"
#include "base/text.hpp"

namespace adit::postgresql {
namespace {

/// From about here, COPY's two round trips cost less than a statement for each row.
constexpr size_t most_queued_rows = 16;
constexpr size_t most_queued_bytes = size_t{64} << 10;
constexpr size_t copy_message_size = size_t{128} << 10;

class CopyInserter : public Inserter {
 public:
  CopyInserter(const DatabaseUrl& url, PGconn* connection, Queue& queue, const Layout& layout,
               const Dialect& dialect)
      : url_(url), connection_(connection), queue_(queue), rows_(layout) {
    std::vector<std::string> marks;
    for (const StageColumn& column : layout.columns) {
      if (!column.live) continue;
      marks.push_back(fmt::format("${}", marks.size() + 1));
      shape_ += dialect.type_name(column.type);
    }
    const std::string into =
        fmt::format("{} ({})", dialect.sql_name(layout.name), column_list(layout, dialect));
    copy_ = fmt::format("COPY {} FROM STDIN{}", into, rows_.binary() ? " (FORMAT binary)" : "");
    insert_ = fmt::format("INSERT INTO {} VALUES ({})", into, join(marks, ", "));
  }

  size_t add(std::span<const Cell> row) override {
    const size_t before = buffer_.size();
    rows_.append(buffer_, row);
    ++count_;
    return buffer_.size() - before;
  }

  bool would_queue() const override {
    return rows_.binary() && count_ <= most_queued_rows && buffer_.size() <= most_queued_bytes;
  }

  void send() override {
    would_queue() ? queue_rows() : copy_rows();
    count_ = 0;
    // Each of a thousand tables may have its turn at filling the outbox.
    std::string().swap(buffer_);
  }

 private:
  void queue_rows() {
    Parameters row;
    for (Cursor cursor(buffer_); !cursor.done();) {
      row.values.resize(cursor.get<uint16_t>());
      row.sizes.resize(row.values.size());
      for (size_t index = 0; index < row.values.size(); ++index) {
        row.sizes[index] = cursor.get<int32_t>();
        row.values[index] = row.sizes[index] < 0 ? nullptr : cursor.take(row.sizes[index]).data();
      }
      queue_.add(insert_, row, shape_);
    }
  }

  void copy_rows() {
    queue_.finish();
    expect(url_, connection_, PQexec(connection_, copy_.c_str()), PGRES_COPY_IN);
    for (const std::string_view part : {rows_.header(), std::string_view(buffer_), rows_.trailer()}) {
      // A failure to send shows in the result.
      for (size_t at = 0; at < part.size(); at += copy_message_size) {
        PQputCopyData(connection_, part.data() + at,
                      static_cast<int>(std::min(copy_message_size, part.size() - at)));
      }
    }
    PQputCopyEnd(connection_, nullptr);
  }

  const DatabaseUrl& url_;
  PGconn* connection_;
  Queue& queue_;
  CopyRows rows_;
  std::string copy_;
  std::string insert_;
  std::string shape_;
  std::string buffer_;
  size_t count_ = 0;
};

}  // namespace

std::unique_ptr<Inserter> make_inserter(const DatabaseUrl& url, PGconn* connection, Queue& queue,
                                        const Layout& layout, const Dialect& dialect) {
  return std::make_unique<CopyInserter>(url, connection, queue, layout, dialect);
}

void await_copy(const DatabaseUrl& url, PGconn* connection) {
  Result result(PQgetResult(connection));
  while (PQstatus(connection) == CONNECTION_OK && Result(PQgetResult(connection))) {
  }
  expect(url, connection, result.release(), PGRES_COMMAND_OK);
}

}  // namespace adit::postgresql
