#include "console/prompt.hpp"

#include <fmt/core.h>
#include <histedit.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <clocale>

#include "base/text.hpp"
#include "console/completion.hpp"
#include "console/keyboard.hpp"
#include "console/secrets.hpp"
#include "console/session.hpp"
#include "console/status_bar.hpp"

namespace adit {
namespace {

constexpr Milliseconds bar_period{500};
constexpr int history_size = 1000;
constexpr size_t most_choices_shown = 200;

winsize window_size() {
  winsize size{};
  ::ioctl(STDIN_FILENO, TIOCGWINSZ, &size);
  return size.ws_col == 0 || size.ws_row == 0 ? winsize{24, 80} : size;
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// Empty if the user has no home.
Path history_path() {
  if (!environment("XDG_STATE_HOME").empty()) return Path(environment("XDG_STATE_HOME")) / "adit/history";
  return environment("HOME").empty() ? Path() : Path(environment("HOME")) / ".local/state/adit/history";
}

std::string in_columns(const std::vector<std::string>& words, size_t columns) {
  size_t width = 0;
  for (const std::string& word : words) width = std::max(width, word.size() + 2);
  const size_t count = std::min(words.size(), most_choices_shown);
  const size_t each_line = std::max<size_t>((columns - 1) / width, 1);
  std::string text;
  for (size_t index = 0; index < count; ++index) {
    const bool last = (index + 1) % each_line == 0 || index + 1 == count;
    text += fmt::format("{:<{}}{}", fitted(words[index], width), last ? 1 : width, last ? "\n" : "");
  }
  return words.size() > count ? fmt::format("{}and {} more\n", text, words.size() - count) : text;
}

}  // namespace

class Prompt::Editor {
 public:
  explicit Editor(const Session& session)
      : session_(session),
        bar_(session),
        // With --json, or with standard output in a file, that holds nothing but results.
        screen_(session.style() != Style::Document && ::isatty(STDOUT_FILENO) != 0 ? stdout : stderr),
        has_bar_(session.style() == Style::Text && screen_ == stdout && !environment("TERM").empty() &&
                 environment("TERM") != "dumb"),
        history_(history_init(), history_end),
        editor_(nullptr, el_end) {
    std::setlocale(LC_CTYPE, "C.UTF-8");  // All of Adit's text is UTF-8, whatever the environment says.
    editor_.reset(el_init("adit", stdin, screen_, stderr));
    EditLine* editor = editor_.get();
    el_set(editor, EL_CLIENTDATA, this);
    el_set(editor, EL_EDITOR, "emacs");
    el_set(
        editor, EL_PROMPT, +[](EditLine* own) { return of(own).prompt_.data(); });
    el_wset(
        editor, EL_GETCFN, +[](EditLine* own, wchar_t* key) { return of(own).read_key(*key); });
    el_set(editor, EL_HIST, history, history_.get());
    el_set(
        editor, EL_ADDFN, "adit-complete", "Complete", +[](EditLine* own, int) { return of(own).on_tab(); });
    el_set(
        editor, EL_ADDFN, "adit-clear", "Clear", +[](EditLine* own, int) { return of(own).on_clear(); });
    for (const auto& [key, action] : {std::pair{"^I", "adit-complete"},
                                      {"^L", "adit-clear"},
                                      {"^R", "em-inc-search-prev"},
                                      {"^W", "ed-delete-prev-word"},
                                      {"\\e[3~", "ed-delete-next-char"}})
      el_set(editor, EL_BIND, key, action, nullptr);
    el_source(editor, nullptr);
    HistEvent event;
    history(history_.get(), &event, H_SETSIZE, history_size);
    history(history_.get(), &event, H_SETUNIQUE, 1);
    history(history_.get(), &event, H_LOAD, history_path().c_str());
  }

  /// `interrupted` tells Ctrl-C from the end of the input.
  std::optional<std::string> read(std::string prompt, bool is_command, bool secret, bool& interrupted) {
    prompt_ = std::move(prompt);
    is_command_ = is_command;
    signal_ = 0;
    shown_.clear();
    std::fflush(stdout);
    keyboard_.emplace();
    el_set(editor_.get(), EL_PREP_TERM,
           1);  // Before the prompt shows, so that no key meets a cooked terminal.
    print_bar(current_bar());
    std::optional<std::string> line = secret ? read_unseen() : read_edited();
    el_set(editor_.get(), EL_PREP_TERM, 0);
    if (!line || secret) show("\n");
    interrupted = signal_ != 0;
    if (signal_ != 0 && signal_ != SIGINT) Keyboard::deliver(signal_);
    keyboard_.reset();
    return line;
  }

  /// The file is read again first, so that several consoles share it. Without a file, memory will do.
  void remember(const std::string& line) {
    const Path path = history_path();
    std::error_code unwritable;
    std::filesystem::create_directories(path.parent_path(), unwritable);
    HistEvent event;
    if (::access(path.c_str(), R_OK | W_OK) == 0) history(history_.get(), &event, H_CLEAR);
    if (::access(path.c_str(), R_OK | W_OK) == 0) history(history_.get(), &event, H_LOAD, path.c_str());
    history(history_.get(), &event, H_ENTER, masked_line(line).c_str());
    history(history_.get(), &event, H_SAVE, path.c_str());  // It makes the file private.
  }

 private:
  static Editor& of(EditLine* editor) {
    void* own = nullptr;
    el_get(editor, EL_CLIENTDATA, &own);
    return *static_cast<Editor*>(own);
  }

  void show(const std::string& text) const {
    std::fputs(text.c_str(), screen_);
    std::fflush(screen_);
  }

  std::optional<std::string> read_edited() {
    int size = 0;
    const char* line = el_gets(editor_.get(), &size);
    if (line == nullptr || signal_ != 0) return std::nullopt;
    const std::string text = line;
    return text.substr(0, text.find_last_not_of("\r\n") + 1);
  }

  std::optional<std::string> read_unseen() {
    show(prompt_);
    std::wstring keys;
    for (wchar_t key = 0; read_key(key) == 1 && (key != L'\x04' || !keys.empty());) {
      if (key == L'\n' || key == L'\r') return Path(keys).string();
      if (key == L'\x15') keys.clear();
      if ((key == L'\x7f' || key == L'\b') && !keys.empty()) keys.pop_back();
      if (key >= L' ' && key != L'\x7f') keys += key;
    }
    return std::nullopt;
  }

  int read_key(wchar_t& key) {
    while (true) {
      const Keyboard::Event event = keyboard_->next(is_command_ && has_bar_ ? bar_period : Milliseconds(-1));
      key = event.key;
      if (event.type == Keyboard::Event::Type::Key && key != L'\n' && key != L'\r' && key != L'\x04')
        return 1;
      if (event.type == Keyboard::Event::Type::Timeout) {
        redraw(current_bar());
      } else if (event.signal == SIGWINCH || event.signal == SIGTSTP) {
        take_new_screen(event.signal);
      } else {
        redraw({});  // So that what scrolls away is commands and their results.
        signal_ = event.signal;
        return event.type == Keyboard::Event::Type::Key ? 1 : 0;
      }
    }
  }

  /// After a change of size the terminal may have broken the bar's lines anew, so they are left where they
  /// are.
  void take_new_screen(int signal) {
    if (signal == SIGTSTP) {
      redraw({});
      el_set(editor_.get(), EL_PREP_TERM, 0);
      Keyboard::deliver(signal);
      el_set(editor_.get(), EL_PREP_TERM, 1);
    }
    el_resize(editor_.get());
    if (signal == SIGWINCH && (shown_.empty() || window_size().ws_col >= columns_)) return;
    shown_.clear();
    show(signal == SIGWINCH ? "\r\033[K" : "\n");
    is_command_ ? static_cast<void>(el_set(editor_.get(), EL_REFRESH)) : show(prompt_);
  }

  std::vector<std::string> current_bar() {
    const winsize size = window_size();
    return is_command_ && has_bar_ ? bar_.lines(size.ws_col, size.ws_row) : std::vector<std::string>();
  }

  void print_bar(std::vector<std::string> lines) {
    shown_ = std::move(lines);
    columns_ = window_size().ws_col;
    if (!shown_.empty()) show(join(shown_, "\n") + "\n");
  }

  /// How many rows the cursor is below the prompt; nothing if the line has more than plain narrow letters
  /// and fills a row, or has a search below it.
  std::optional<size_t> cursor_row() const {
    const LineInfoW* line = el_wline(editor_.get());
    const auto length = static_cast<size_t>(line->lastchar - line->buffer);
    const int width = ::wcswidth(line->buffer, length);
    const size_t columns = window_size().ws_col;
    if (width < 0) return std::nullopt;
    if (prompt_.size() + width < columns) return 0;
    if (static_cast<size_t>(width) != length) return std::nullopt;
    return (prompt_.size() + (line->cursor - line->buffer)) / columns;
  }

  void redraw(std::vector<std::string> lines) {
    const std::optional<size_t> row = lines == shown_ ? std::nullopt : cursor_row();
    if (!row || *row + shown_.size() >= window_size().ws_row) return;
    const size_t up = *row + shown_.size();
    show(up == 0 ? "\r\033[J" : fmt::format("\r\033[{}A\033[J", up));
    print_bar(std::move(lines));
    el_set(editor_.get(), EL_REFRESH);
    std::fflush(screen_);
  }

  unsigned char on_clear() {
    if (!has_bar_) return CC_REFRESH;
    show("\033[H\033[2J");
    print_bar(current_bar());
    el_set(editor_.get(), EL_REFRESH);
    return CC_NORM;
  }

  unsigned char on_tab() try {
    if (!is_command_) return CC_ERROR;
    const LineInfo* line = el_line(editor_.get());
    const std::string before(line->buffer, line->cursor);
    const Completion completion = complete(before, [this](const std::string& what, const std::string& begun) {
      return names_in(session_, what, begun);
    });
    const std::string begun = before.substr(completion.start);
    if (completion.replacement != begun) {
      el_deletestr(editor_.get(), static_cast<int>(std::mbstowcs(nullptr, begun.c_str(), 0)));
      el_insertstr(editor_.get(), completion.replacement.c_str());
      return CC_REFRESH;
    }
    if (completion.choices.empty()) return CC_ERROR;
    redraw({});
    show("\n" + in_columns(completion.choices, window_size().ws_col));
    print_bar(current_bar());
    el_set(editor_.get(), EL_REFRESH);
    return CC_NORM;
  } catch (const std::exception&) {
    return CC_ERROR;  // Nothing may be thrown through libedit.
  }

  const Session& session_;
  StatusBar bar_;
  FILE* screen_;
  bool has_bar_;
  std::unique_ptr<History, void (*)(History*)> history_;
  std::unique_ptr<EditLine, void (*)(EditLine*)> editor_;

  std::optional<Keyboard> keyboard_;
  std::string prompt_;
  bool is_command_ = false;
  /// The signal that ended the line, if one did.
  int signal_ = 0;
  /// The bar as it stands right above the prompt, and the width that it was made for.
  std::vector<std::string> shown_;
  size_t columns_ = 0;
};

Prompt::Prompt(const Session& session) : editor_(std::make_unique<Editor>(session)) {}

Prompt::~Prompt() = default;

std::optional<std::string> Prompt::command() {
  bool interrupted = false;
  std::optional<std::string> line = editor_->read("adit> ", true, false, interrupted);
  if (line && !trim(*line).empty()) editor_->remember(*line);
  return interrupted ? "" : line;
}

std::optional<std::string> Prompt::answer(const std::string& question, bool secret) {
  bool interrupted = false;
  // libedit takes a prompt of one line.
  const size_t last_line = question.rfind('\n') + 1;
  fmt::print(stderr, "{}", question.substr(0, last_line));
  std::optional<std::string> line = editor_->read(question.substr(last_line), false, secret, interrupted);
  if (interrupted) throw Error(Fault::Interrupted, "interrupted", "run the command again");
  return line;
}

}  // namespace adit
