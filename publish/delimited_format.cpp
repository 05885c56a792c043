#include <array>

#include "publish/format.hpp"

namespace adit {
namespace {

/// Values as in PostgreSQL's text COPY. Every byte that could begin the delimiter is escaped, so no value
/// can form one together with its neighbour.
class DelimitedFormat : public Format {
 public:
  explicit DelimitedFormat(Route its_route) : Format(std::move(its_route)) {
    for (const char c : {'\\', '\n', '\r', route().publication.delimiter[0]})
      special_[static_cast<uint8_t>(c)] = true;
  }

 private:
  void write_change(std::string& out, const Transaction& /*transaction*/, const Change& change,
                    int64_t /*sequence*/) override {
    if (change.operation == Operation::Truncate) return;
    const std::span<const Cell> row = has_new_row(change.operation) ? change.new_row : change.old_row;
    for (const Field& field : fields()) {
      if (&field != fields().data()) out += route().publication.delimiter;
      const Cell cell = row[field.place];
      if (!cell.has_value()) {
        out += cell.form == Form::Null ? "\\N" : "\\?";
      } else if (cell.form == Form::Text) {
        append_escaped(out, cell.bytes);
      } else {
        text_.clear();
        append_text(text_, cell);
        append_escaped(out, text_);
      }
    }
  }

  void write_event(std::string& out, const Transaction& /*transaction*/, const TableEvent& event,
                   const Position& /*position*/, const Route* /*before*/) override {
    append_escaped(out, event.description);
  }

  void append_escaped(std::string& out, std::string_view text) const {
    size_t begin = 0;
    for (size_t at = 0; at < text.size(); ++at) {
      const char c = text[at];
      if (!special_[static_cast<uint8_t>(c)]) continue;
      out.append(text.substr(begin, at - begin)) += '\\';
      out += c == '\n' ? 'n' : c == '\r' ? 'r' : c == '\t' ? 't' : c;
      begin = at + 1;
    }
    out += text.substr(begin);
  }

  std::array<bool, 256> special_{};
  std::string text_;
};

}  // namespace

std::unique_ptr<Format> make_delimited_format(Route route) {
  return std::make_unique<DelimitedFormat>(std::move(route));
}

}  // namespace adit
