#include "tools/report/sites/names.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <memory>
#include <string_view>

#include "backends/system/text.hpp"

namespace shunt::tools {
namespace {

constexpr std::string_view gfortran_module = "_MOD_";

bool is_in_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

// The length of an operator's name at the start of `text`, whose brackets open nothing; or 0.
size_t operator_length(std::string_view text) {
  constexpr std::string_view word = "operator";
  if (!text.starts_with(word)) return 0;
  text.remove_prefix(word.size());
  for (const std::string_view sign : {"()", "[]", "<=>", "<<", ">>", "->", "<", ">", " "}) {
    if (text.starts_with(sign)) return word.size() + sign.size();
  }
  return 0;
}

std::string without_arguments(std::string_view whole) {
  std::string name;
  int depth = 0;
  for (size_t i = 0; i < whole.size(); ++i) {
    const std::string_view rest = whole.substr(i);
    if (const size_t length = i > 0 && is_in_word(whole[i - 1]) ? 0 : operator_length(rest); length > 0) {
      if (depth == 0) name += rest.substr(0, length);
      i += length - 1;
    } else if (rest.find_first_of("<([") == 0) {
      ++depth;
    } else if (rest.find_first_of(">)]") == 0) {
      --depth;
    } else if (depth > 0 || rest.starts_with(" <")) {
      continue;
    } else if (rest.starts_with(" const") && (rest.size() == 6 || rest[6] == ':' || rest[6] == ' ')) {
      i += 5;
    } else if (rest == " &" || rest == " &&") {
      break;
    } else if (rest[0] == ' ') {
      name.clear();  // that was the return type
    } else if (rest[0] != ':' || (!name.empty() && !name.ends_with("::"))) {
      name += rest[0];  // but not the "::" after "(anonymous namespace)"
    }
  }
  return depth == 0 && !name.empty() ? name : std::string(whole);
}

// flang puts a capital before each part: _QMsolverPstep, _QFouterPinner.
std::string flang_name(std::string_view symbol) {
  std::string name;
  for (const char c : symbol.substr(2)) {
    if (c < 'A' || c > 'Z') {
      name += c;
    } else if (!name.empty() && !name.ends_with("::")) {
      name += "::";
    }
  }
  return name;
}

}  // namespace

bool is_mangled(const std::string& symbol) {
  return symbol.starts_with("_Z") || (symbol.starts_with("_Q") && symbol != "_QQmain") ||
         (symbol.starts_with("__") && symbol.find(gfortran_module) != std::string::npos);
}

std::string readable_name(const std::string& symbol) {
  std::string name = symbol.substr(0, symbol.find_first_of(".@", 1));
  if (name == "MAIN__" || name == "_QQmain") return "main program";
  if (name.starts_with("_Z")) {
    const std::unique_ptr<char, decltype(&std::free)> whole(
        abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
    return whole ? without_arguments(whole.get()) : name;
  }
  if (name.starts_with("_Q")) return flang_name(name);
  if (is_mangled(name))
    return name.replace(name.find(gfortran_module), gfortran_module.size(), "::").substr(2);
  const bool is_external_fortran =
      name.ends_with('_') && !name.ends_with("__") && !name.starts_with('_') && name == lower_case(name);
  return is_external_fortran ? name.substr(0, name.size() - 1) : name;
}

}  // namespace shunt::tools
