#include "console/ddc_file.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "console/commands.hpp"
#include "console/secrets.hpp"
#include "screen/condition.hpp"

namespace adit {
namespace {

constexpr uint64_t largest_file = uint64_t{16} << 20;

template <typename Kind, typename Predicate>
auto line_of(Predicate predicate) {
  return [predicate](const Directive& directive) {
    return std::holds_alternative<Kind>(directive) && predicate(std::get<Kind>(directive));
  };
}

std::string content_of(const Path& path) {
  if (std::filesystem::is_regular_file(path) && std::filesystem::file_size(path) > largest_file) {
    throw Error(Fault::Limit, path.string() + " is larger than 16 MB", "name a DDC file with --ddcfile");
  }
  return read_file(path).value_or("");
}

}  // namespace

DdcFile::DdcFile(const Path& path, Overrides memory) : DdcFile(path, std::move(memory), content_of(path)) {}

DdcFile::DdcFile(Path path, Overrides memory, const std::string& content)
    : path_(std::move(path)), memory_(std::move(memory)) {
  if (content.starts_with("\xEF\xBB\xBF")) start_ = content.substr(0, 3);
  if (content.find("\r\n") != std::string::npos) line_end_ = "\r\n";
  Settings trial(path_);
  for (std::string& text : split_lines(content)) {
    try {
      Words words(text);
      const bool blank = words.done();
      Directive directive = blank ? Directive() : parse_command(words).directive;
      if (const auto* assignment = std::get_if<Assignment>(&directive))
        trial.set(assignment->key, assignment->value);
      if (!blank && directive == Directive()) idle_lines_.push_back(lines_.size() + 1);
      lines_.push_back({std::move(text), std::move(directive)});
    } catch (const Error& error) {
      throw error.within(fmt::format("{}, line {}", path_.string(), lines_.size() + 1));
    }
  }
}

Config DdcFile::config() const {
  Config config(path_);
  for (const Line& line : lines_) {
    if (const auto* assignment = std::get_if<Assignment>(&line.directive))
      config.settings.set(assignment->key, assignment->value);
    if (const auto* selection = std::get_if<Selection>(&line.directive))
      config.selections.push_back(*selection);
    if (const auto* rule = std::get_if<AuditRule>(&line.directive)) config.audit_rules.push_back(*rule);
    if (const auto* rule = std::get_if<ExclusionRule>(&line.directive)) config.exclusions.push_back(*rule);
    if (const auto* rule = std::get_if<FilterRule>(&line.directive)) config.filters.push_back(*rule);
    if (const auto* rule = std::get_if<HandlerRule>(&line.directive)) config.handler_rules.push_back(*rule);
    if (const auto* publication = std::get_if<Publication>(&line.directive))
      config.publications.push_back(*publication);
  }
  for (const auto& [key, value] : memory_) config.settings.set(key, value);
  return config;
}

void DdcFile::put(const Assignment& assignment) {
  memory_.erase(assignment.key);
  const auto same = line_of<Assignment>([&](const Assignment& other) { return other.key == assignment.key; });
  assignment.value.empty() ? remove(same) : replace(same, assignment);
}

void DdcFile::put(const AuditRule& rule, const NameIndex& names) {
  AuditRule kept = rule;
  const auto same = [&](const AuditRule& other) {
    return other.keyword == rule.keyword && names.same(other.subject, rule.subject);
  };
  for (const AuditRule& other : config().audit_rules) {
    if (!same(other)) continue;
    kept.subject = other.subject;
    if (same_ignoring_case(other.value, rule.value)) kept.value = other.value;
  }
  replace(line_of<AuditRule>(same), kept);
}

void DdcFile::put(const ExclusionRule& rule, const NameIndex& names) {
  const auto same = [&](const ExclusionRule& other) {
    return spelled_alike(other.column, rule.column) && names.same(other.subject, rule.subject);
  };
  if (!rule.exclude) return remove(line_of<ExclusionRule>(same));
  ExclusionRule kept = rule;
  for (const ExclusionRule& other : config().exclusions) {
    if (same(other) && other.exclude) kept = other;
  }
  replace(line_of<ExclusionRule>(same), kept);
}

void DdcFile::put(const FilterRule& rule, const NameIndex& names) {
  const auto same = [&](const FilterRule& other) {
    return other.operation == rule.operation && names.same(other.subject, rule.subject);
  };
  if (rule.condition.empty()) return remove(line_of<FilterRule>(same));
  const std::string spelling = parse_condition(rule.condition).spelling;
  FilterRule kept = rule;
  for (const FilterRule& other : config().filters) {
    if (same(other) && !other.condition.empty() && parse_condition(other.condition).spelling == spelling)
      kept = other;
  }
  replace(line_of<FilterRule>(same), kept);
}

void DdcFile::put(const HandlerRule& rule, const NameIndex& names) {
  const std::vector<std::string> cases = rule.cases();
  const auto shared_cases = [&](const HandlerRule& other) -> size_t {
    if (!names.same(other.subject, rule.subject)) return 0;
    return std::ranges::count_if(other.cases(),
                                 [&](const std::string& key) { return std::ranges::count(cases, key) > 0; });
  };
  const auto superseded = [&](const HandlerRule& other) {
    return shared_cases(other) == other.cases().size();
  };
  HandlerRule kept = rule;
  bool takes_its_place = false;
  for (const HandlerRule& other : config().handler_rules) {
    if (shared_cases(other) == 0) continue;
    kept.subject = other.subject;
    takes_its_place = superseded(other);
  }
  // Otherwise a wider line stays, which it must follow.
  if (!takes_its_place) remove(line_of<HandlerRule>(superseded));
  replace(line_of<HandlerRule>(superseded), kept);
}

void DdcFile::put(Selection selection, const NameIndex& names) {
  const Subject subject = selection.subject;
  const auto inside = [&](const Selection& other) { return names.covers(subject, other.subject); };
  const auto same = [&](const Selection& other) { return names.same(other.subject, subject); };
  // Whether a wider line prepares it, and whether one unprepares it after its own line.
  bool wider_prepares = false;
  bool overruled = false;
  for (const Selection& other : config().selections) {
    if (same(other)) {
      overruled = false;
      selection.subject = other.subject;
      // Options that are not repeated stay, so that preparing again never moves a stage table by accident.
      if (selection.prepare && selection.rename.schema.empty()) selection.rename = other.rename;
      selection.load = selection.prepare && (selection.load || other.load);
      if (selection.prepare && !selection.as_of) selection.as_of = other.as_of;
      selection.no_ddl = selection.prepare && (selection.no_ddl || other.no_ddl);
      if (selection.prepare) selection.mirror_on.insert(other.mirror_on.begin(), other.mirror_on.end());
      if (selection.mirror_on.contains(every_apply)) selection.mirror_on = {every_apply};
    } else if (names.covers(other.subject, subject)) {
      wider_prepares = other.prepare;
      overruled = overruled || other.prepare != selection.prepare;
    }
  }
  remove(line_of<Selection>([&](const Selection& other) {
    return same(other) ? overruled || (!selection.prepare && !wider_prepares)
                       : inside(other) && !(selection.prepare && other.prepare);
  }));
  if (selection.prepare || wider_prepares) replace(line_of<Selection>(same), selection);
}

void DdcFile::put(Publication publication, const NameIndex& names) {
  const auto same = [&](const Publication& other) {
    return same_queue(other.url, publication.url) && names.same(other.subject, publication.subject);
  };
  for (const Publication& other : config().publications) {
    if (same(other)) publication.subject = other.subject;
  }
  replace(line_of<Publication>(same), publication);
}

void DdcFile::remove_publications(const std::function<bool(const Publication&)>& match) {
  remove(line_of<Publication>(match));
}

void DdcFile::replace(const Match& match, const Directive& directive) {
  const auto last =
      std::find_if(lines_.rbegin(), lines_.rend(), [&](const Line& line) { return match(line.directive); });
  if (last == lines_.rend()) {
    lines_.push_back({text_of(directive), directive});
    changed_ = true;
  } else if (last->directive != directive) {
    *last = {text_of(directive) + Words(last->text).comment(), directive};
    remove([&](const Directive& other) { return other != directive && match(other); });
    changed_ = true;
  }
}

void DdcFile::remove(const Match& match) {
  std::vector<Line> kept;
  for (Line& line : lines_) {
    if (!match(line.directive)) {
      kept.push_back(std::move(line));
      continue;
    }
    changed_ = true;
    const std::string comment = Words(line.text).comment();
    if (!comment.empty()) kept.push_back({std::string(trim(comment))});
  }
  lines_ = std::move(kept);
}

bool DdcFile::has_password() const {
  return std::ranges::any_of(lines_, [](const Line& line) {
    const auto* assignment = std::get_if<Assignment>(&line.directive);
    return holds_password(line.text) || (assignment != nullptr && assignment->key.ends_with("_DATABASE") &&
                                         mask_secrets(assignment->value) != assignment->value);
  });
}

void DdcFile::save() {
  if (!std::exchange(changed_, false)) return;
  std::string content = start_;
  for (const Line& line : lines_) content += line.text + line_end_;
  replace_file(path_, content, has_password());
}

}  // namespace adit
