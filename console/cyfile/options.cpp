#include "console/cyfile/options.hpp"

#include <fmt/core.h>
#include <getopt.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <iostream>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"

namespace adit::cyfile {
namespace {

using Task = Options::Task;

/// It has no short form.
constexpr int unprepare_option = 256;
constexpr const char* short_options = "+:stuor:e:c:g:k:ih";
constexpr option long_options[] = {{"start", no_argument, nullptr, 's'},
                                   {"stop", no_argument, nullptr, 't'},
                                   {"status", no_argument, nullptr, 'u'},
                                   {"info", no_argument, nullptr, 'o'},
                                   {"reset", required_argument, nullptr, 'r'},
                                   {"encrypt", required_argument, nullptr, 'e'},
                                   {"conf", required_argument, nullptr, 'c'},
                                   {"group", required_argument, nullptr, 'g'},
                                   {"key", required_argument, nullptr, 'k'},
                                   {"silent", no_argument, nullptr, 'i'},
                                   {"help", no_argument, nullptr, 'h'},
                                   {"unprepare", no_argument, nullptr, unprepare_option},
                                   {}};

Error misuse(const std::string& cause, const std::string& hint = "") {
  return {Fault::Syntax, cause, hint + "adit cyfile --help lists the options"};
}

std::string option_name(int letter) {
  return std::string("--") + std::ranges::find(long_options, letter, &option::val)->name;
}

Error unknown_option(std::string_view word) {
  std::vector<std::string> names;
  for (const option& known : long_options) {
    if (known.name != nullptr) names.push_back(option_name(known.val));
  }
  // What follows the name may be a secret.
  word = word.substr(0, word.starts_with("--") ? word.find('=') : 2);
  return misuse(fmt::format("{} is no option, or is not used so", cut_to(word, 20)), suggestion(word, names));
}

/// Each option's value, by its letter.
std::map<int, std::string> given_options(int count, char** arguments) {
  std::map<int, std::string> given;
  ::opterr = 0;
  ::optind = 0;
  for (int place = 1;; place = ::optind) {
    const int letter = ::getopt_long(count, arguments, short_options, long_options, nullptr);
    if (letter == -1) break;
    if (letter == '?') throw unknown_option(arguments[place]);
    if (letter == ':') throw misuse(option_name(::optopt) + " needs a value");
    if (!given.emplace(letter, ::optarg != nullptr ? ::optarg : "").second)
      throw misuse(option_name(letter) + " is given twice");
    if (letter == 'k' || letter == 'e') std::strncpy(::optarg, "*", std::strlen(::optarg));
  }
  if (::optind < count)
    throw misuse("a word belongs to no option", "put a value with spaces in quotes. Otherwise ");
  return given;
}

Task task_of(const std::map<int, std::string>& given) {
  if (given.contains('h')) return Task::Help;
  const std::map<int, Task> tasks = {{'s', Task::Start},
                                     {'t', Task::Stop},
                                     {'u', Task::Status},
                                     {'o', Task::Info},
                                     {'r', Task::Reset},
                                     {'e', Task::Encrypt},
                                     {unprepare_option, Task::Unprepare}};
  std::vector<int> chosen;
  for (const auto& [letter, value] : given) {
    if (tasks.contains(letter) && !(letter == 'r' && given.contains('s'))) chosen.push_back(letter);
  }
  if (chosen.size() == 1) return tasks.at(chosen.front());
  throw misuse(chosen.empty() ? "one of --start, --stop, --status, --info, --reset and --encrypt is missing"
                              : option_name(chosen[0]) + " does not go with " + option_name(chosen[1]));
}

/// `-` stands for a line of standard input, which a terminal does not show.
std::string secret_from(std::string value, const std::string& what) {
  if (value == "-" && ::isatty(STDIN_FILENO) != 0) {
    const char* typed = ::getpass(("The " + what + ": ").c_str());
    value = typed != nullptr ? typed : "";
  } else if (value == "-") {
    if (!std::getline(std::cin, value)) value.clear();
    if (value.ends_with('\r')) value.pop_back();
  }
  if (value.empty() || value.size() > 1024)
    throw misuse(fmt::format("the {} is empty, or over 1024 bytes", what));
  return value;
}

}  // namespace

const char* const usage = R"(Captures groups of tables into CYFILE data files, as cyfile.conf says.
Usage: adit cyfile OPTION ...

  -s, --start             Starts the groups that are down, and returns once capture is on
  -t, --stop              Stops them, and returns once they are down
  -u, --status            Lists the groups that are running
  -o, --info              Shows each table's state
  -r, --reset WHAT        Captures from now, and no longer from the saved position:
                          all, or tables as in 'T1, s.T2'. It may go with --start
  -e, --encrypt PASSWORD  Prints a value for USER_ENCRYPT_PW; needs --key
      --unprepare         Stops the groups, and removes what they installed on the source

  -c, --conf FILE         The configuration (default: cyfile.conf)
  -g, --group NAME        That group only
  -k, --key KEY           The key of USER_ENCRYPT_PW
  -i, --silent            Prints only results, warnings and errors
  -h, --help              Prints this

A PASSWORD or KEY of - is read from standard input, the password first.
)";

Options parse_options(int count, char** arguments) {
  const std::map<int, std::string> given = given_options(count, arguments);
  const auto value = [&](int letter) {
    return given.contains(letter) ? std::optional(given.at(letter)) : std::nullopt;
  };
  if (value('c') == "") throw misuse("--conf needs a value");
  Options options{
      .task = task_of(given),
      .conf_file = std::filesystem::absolute(value('c').value_or("cyfile.conf")).lexically_normal(),
      .names_conf = given.contains('c'),
      .group = value('g'),
      .reset = value('r'),
      .silent = given.contains('i')};
  if (options.task == Task::Help) return options;
  if (given.contains('e') && !given.contains('k')) throw misuse("--encrypt needs --key");
  if (given.contains('e')) options.password = secret_from(given.at('e'), "password");
  if (given.contains('k')) options.key = secret_from(given.at('k'), "key");
  return options;
}

}  // namespace adit::cyfile
