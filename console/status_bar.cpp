#include "console/status_bar.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cwchar>

#include "console/session.hpp"
#include "console/status.hpp"

namespace adit {
namespace {

void add_tables(std::vector<std::string>& lines, std::vector<TableProgress> tables, bool has_apply,
                size_t room) {
  const size_t count = tables.size();
  if (count > room) {
    std::ranges::stable_sort(tables, std::greater(), [&](const TableProgress& table) {
      return std::pair(has_apply && table.percent() < 100, table.last_time);
    });
    tables.resize(room - 1);
    std::ranges::sort(tables, std::less(), &TableProgress::table);
  }
  for (std::string& line : progress_lines(tables, has_apply)) lines.push_back(std::move(line));
  if (count > room) lines.push_back(fmt::format("LIST PROGRESS has {} more.", count - tables.size()));
}

}  // namespace

std::vector<std::string> StatusBar::whole_lines(size_t room) {
  const std::string stamp = file_stamp(session_.ddc_file());
  if (!settings_ || stamp != ddc_stamp_ || memory_ != session_.memory()) {
    settings_ = DdcFile(session_.ddc_file(), session_.memory()).config().settings;
    registry_file_.emplace(*settings_);
    ddc_stamp_ = stamp;
    memory_ = session_.memory();
  }
  if (!registry_file_->exists()) return {};
  if (registry_file_->changed()) registry_ = registry_file_->load();

  std::vector<std::string> lines;
  for (ProcessStatus& status : process_statuses(*settings_, {settings_->data_dir(), registry_.pipeline})) {
    const std::vector<std::string> troubles = std::exchange(status.troubles, {});
    lines.push_back(status.text());
    for (const std::string& trouble : troubles) lines.push_back("  " + trouble);
  }
  std::vector<std::string> applies = settings_->applies();
  if (applies.empty()) applies.emplace_back();
  for (size_t index = 0; index < applies.size() && lines.size() + 2 <= room; ++index) {
    const size_t share = std::max<size_t>((room - lines.size()) / (applies.size() - index), 2);
    lines.push_back(progress_heading(*settings_, applies[index]));
    add_tables(lines, table_progress(*settings_, registry_, applies[index], false), !applies[index].empty(),
               share - 1);
  }
  return lines;
}

std::vector<std::string> StatusBar::lines(size_t columns, size_t rows) {
  if (rows < 8 || columns < 20) return {};
  const size_t room = rows / 2 - 1;
  std::vector<std::string> lines;
  try {
    lines = whole_lines(room);
  } catch (const std::exception& failure) {
    settings_.reset();
    lines = {Error::from(failure).what()};
  }
  if (lines.empty()) return lines;
  lines.resize(std::min(lines.size(), room));
  lines.emplace_back(columns, '-');
  // Terminals differ in what they do at the last column.
  for (std::string& line : lines) line = fitted(line, columns - 1);
  return lines;
}

std::string fitted(std::string_view text, size_t columns) {
  std::string shown;
  while (!text.empty()) {
    wchar_t letter = 0;
    std::mbstate_t state{};
    const size_t size = std::mbrtowc(&letter, text.data(), text.size(), &state);
    const bool sound = size >= 1 && size <= text.size();
    const int width = sound ? ::wcwidth(letter) : -1;
    const auto taken = static_cast<size_t>(std::abs(width));
    if (taken > columns) break;
    columns -= taken;
    shown += width < 0 ? "?" : text.substr(0, size);
    text.remove_prefix(sound ? size : 1);
  }
  return shown;
}

}  // namespace adit
