#pragma once

#include <string>

#include "base/file.hpp"

/// Keeps passwords in commands from being seen by others.
namespace adit {

/// A command line, sound or not, with `***` for each password, also one in its comment.
std::string masked_line(const std::string& line);

/// Whether a line of a script has a password in a URL.
bool holds_password(const std::string& line);

/// For a file with a password that every user may read: makes it private to its owner, or if it cannot,
/// warns. One that is shared with a group only is so on purpose, and stays as it is.
void protect_password_file(const Path& path);

/// Masks the passwords in the program's arguments where they lie, which is what `ps` shows.
void mask_arguments(int count, char** arguments);

}  // namespace adit
