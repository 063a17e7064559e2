#include "tools/plugin/pass/directives.hpp"

#include <llvm/ADT/StringExtras.h>

namespace shunt::plugin {
namespace {

using namespace llvm;

bool take_word(StringRef& text, StringRef word) {
  text = text.ltrim(" \t:,-");
  return text.consume_front_insensitive(word) && (text.empty() || !(isAlnum(text[0]) || text[0] == '_'));
}

// Fixed-form Fortran has its mark in the first column, and so may a later line of a C comment.
bool opens_comment(StringRef before) {
  before = before.rtrim(" \t$");
  return before.ends_with("//") || before.ends_with("*") || before.ends_with("!") ||
         before.equals_insensitive("c");
}

// A blank line, or the end of another function or declaration.
bool separates(StringRef line) {
  line = line.trim();
  if (line.starts_with("//") || line.starts_with("*") || line.starts_with("!")) return false;
  return line.empty() || line.ends_with("}") || line.ends_with(";") || line.ends_with("{") ||
         take_word(line, "end");
}

}  // namespace

Directives find_directives(StringRef source) {
  Directives directives;
  if (!source.contains_insensitive("shunt")) return directives;
  SmallVector<StringRef> lines;
  source.split(lines, '\n');
  const auto* next_gap = std::as_const(lines).begin();
  for (unsigned index = 0; index < lines.size(); ++index) {
    const size_t start = lines[index].rfind_insensitive("shunt:");
    if (start == StringRef::npos || !opens_comment(lines[index].take_front(start))) continue;
    StringRef words = lines[index].drop_front(start + StringRef("shunt:").size());
    if (!take_word(words, "off")) continue;
    if (take_word(words, "file")) {
      directives.covers_file = true;
      continue;
    }
    // A comment at the end of a function's last line is not above the next function.
    const StringRef code = lines[index].take_front(start).trim(" \t/*!");
    const auto* last = &lines[index];
    if (code.empty() || !separates(code)) {
      if (next_gap <= last) next_gap = std::find_if(last + 1, std::as_const(lines).end(), separates);
      last = next_gap;
    }
    directives.for_functions.push_back({index + 1, static_cast<unsigned>(last - lines.begin()) + 1});
  }
  return directives;
}

}  // namespace shunt::plugin
