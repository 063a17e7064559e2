#include "tools/doctor/program.hpp"

#include <elf.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <sstream>

#include "backends/system/file.hpp"
#include "backends/system/text.hpp"
#include "tools/command/failure.hpp"

namespace shunt::tools {
namespace {

// The kernel's limits on a #! line, and on scripts whose interpreter is a script.
constexpr size_t longest_first_line = 256, most_scripts = 5;

// As execvp does. An empty item is the working folder.
std::string search_path(const std::string& name) {
  if (name.find('/') != std::string::npos) return name;
  const char* setting = std::getenv("PATH");
  std::istringstream folders(std::string(setting != nullptr ? setting : "/bin:/usr/bin") + ":");
  std::error_code ignored;
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::string path = (folder.empty() ? "." : folder) + "/" + name;
    if (std::filesystem::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0) return path;
  }
  throw Failure(
      "{} is not in PATH{}", in_quotes(name),
      std::filesystem::exists(name, ignored) ? ": for the file here, write " + shell_word("./" + name) : "");
}

std::string start_of(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || access(path.c_str(), R_OK) != 0)
    throw Failure("cannot read {}: {}", path, std::strerror(errno));
  if (!S_ISREG(status.st_mode)) {
    throw Failure("{} is a {}, not a program", path,
                  S_ISDIR(status.st_mode)    ? "folder"
                  : S_ISFIFO(status.st_mode) ? "pipe (FIFO)"
                                             : "device or socket");
  }
  return read_start(path, longest_first_line);
}

// env takes flags, some with a value, and assignments before the command. Empty if there is none.
std::string command_of_env(std::istream& words) {
  for (std::string word; words >> word;) {
    if (word.starts_with("-S")) word.erase(0, 2);
    if (word == "-u" || word == "-C") {
      words >> word;
    } else if (!word.empty() && word[0] != '-' && word.find('=') == std::string::npos) {
      return word;
    }
  }
  return {};
}

std::string interpreter_of(const std::string& script, const std::string& start) {
  const auto [interpreter, command] = read_first_line(script, start);
  if (access(interpreter.c_str(), F_OK) != 0)
    throw Failure("{} needs the interpreter {}, which is missing", script, interpreter);
  try {
    return command.empty() ? interpreter : search_path(command);
  } catch (const Failure& missing) {
    throw Failure("{} needs an interpreter: {}", script, missing.what());
  }
}

void require_executable(const std::string& path) {
  if (access(path.c_str(), X_OK) != 0)
    throw Failure("{} may not be executed: run chmod +x on it, or move it off a noexec mount", path);
}

}  // namespace

FirstLine read_first_line(const std::string& script, const std::string& start) {
  const std::string line = start.substr(2, start.find('\n') - 2);
  if (line.ends_with('\r'))
    throw Failure("{} has Windows line ends, which spoil its #! line: convert it with dos2unix", script);
  std::istringstream words(line);
  std::string interpreter;
  if (!(words >> interpreter)) throw Failure("{} names no interpreter after #!", script);
  return {interpreter, interpreter.ends_with("/env") ? command_of_env(words) : ""};
}

Program find_program(const std::string& name) {
  std::vector<std::string> scripts;
  std::string path = search_path(name);
  std::string start = start_of(path);
  for (; start.starts_with("#!"); start = start_of(path)) {
    require_executable(path);
    if (scripts.size() == most_scripts) throw Failure("{} leads through too many #! lines", scripts.front());
    scripts.push_back(path);
    path = interpreter_of(path, start);
  }
  if (start.starts_with("\xef\xbb\xbf#!"))
    throw Failure("{} has a byte order mark before its #!: save it without one", path);
  if (!start.starts_with(ELFMAG))
    throw Failure("{} is not a program: it {}", path,
                  start.empty() ? "is empty" : "is no ELF file, and has no #! line");
  ElfFile executable(path);
  if (!executable.is_program())
    throw Failure("{} is a library or an object file, not a program: name the program that uses it", path);
  require_executable(path);
  return {std::move(scripts), std::move(executable)};
}

Privilege privilege_of(const std::string& path) {
  struct stat status {};
  struct statvfs mount {};
  if (stat(path.c_str(), &status) != 0 || statvfs(path.c_str(), &mount) != 0) return {};
  const bool is_honoured = (mount.f_flag & ST_NOSUID) == 0;
  const bool may_change_ids = is_honoured && prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) != 1;
  const std::array<std::pair<bool, Privilege>, 3> kinds{{
      {(status.st_mode & S_ISUID) != 0, {"is setuid", may_change_ids && status.st_uid != getuid()}},
      {(~status.st_mode & (S_ISGID | S_IXGRP)) == 0,
       {"is setgid", may_change_ids && status.st_gid != getgid()}},
      {getxattr(path.c_str(), "security.capability", nullptr, 0) > 0,
       {"has file capabilities", is_honoured && getuid() != 0}},
  }};
  Privilege found;
  for (const auto& [is_set, privilege] : kinds) {
    if (is_set && (found.kind.empty() || privilege.in_effect > found.in_effect)) found = privilege;
  }
  return found;
}

std::string shell_word(const std::string& word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::strchr("+,-./:@_", c) != nullptr;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + "'";
}

}  // namespace shunt::tools
