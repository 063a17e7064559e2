#include "tools/compile/words.hpp"

#include <algorithm>
#include <utility>

#include "tools/command/failure.hpp"
#include "tools/command/input.hpp"

namespace shunt::tools {
namespace {

namespace fs = std::filesystem;

bool takes_value(const std::string& option) {
  static const Words options = split_words(
      "-o -x -D -U -I -L -l -B -F -J -T -u -e -z -MF -MT -MQ -MJ -include -include-pch -imacros -isystem "
      "-iquote -idirafter -iprefix -iwithprefix -iwithprefixbefore -isysroot -imultilib -cxx-isystem "
      "-ivfsoverlay -Xclang -Xflang -Xlinker -Xassembler -Xpreprocessor -Xanalyzer -Xopenmp-target -mllvm "
      "-mmlir -target -arch -rpath -module-dir -fintrinsic-modules-path -resource-dir -working-directory "
      "-serialize-diagnostics --serialize-diagnostics -dumpbase -dumpdir -aux-info --param --sysroot "
      "--config --output");
  return std::ranges::count(options, option) > 0;
}

constexpr size_t most_response_mebibytes = 64;

// Of all the response files of one command.
struct Allowance {
  int files = 1000;
  int64_t bytes = most_response_mebibytes << 20;
};

void expand_into(Words& expanded, const Words& words, const fs::path& folder, Allowance& left) {
  for (const std::string& word : words) {
    // A pipe can be read only once, and is left for the compiler.
    std::error_code error;
    if (!word.starts_with('@') || !is_regular_file(folder / word.substr(1), error)) {
      expanded.push_back(word);
      continue;
    }
    if (--left.files < 0) throw Failure("{}: the response files name each other without end", word.substr(1));
    const std::string text = read_text(folder / word.substr(1), most_response_mebibytes);
    left.bytes -= std::ssize(text);
    if (left.bytes < 0) {
      throw Failure("{}: the response files together are larger than the limit of {} MiB", word.substr(1),
                    most_response_mebibytes);
    }
    expand_into(expanded, split_words(text), folder, left);
  }
}

}  // namespace

Words split_words(std::string_view text) {
  Words words;
  bool is_in_word = false;
  char quote = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (quote == 0 && std::isspace(static_cast<unsigned char>(c)) != 0) {
      is_in_word = false;
      continue;
    }
    if (!std::exchange(is_in_word, true)) words.emplace_back();
    const bool escapes = c == '\\' && i + 1 < text.size() && quote != '\'' &&
                         (quote == 0 || std::string_view("\"\\$`").find(text[i + 1]) != std::string::npos);
    if (escapes) {
      words.back() += text[++i];
    } else if (quote != 0 ? c == quote : c == '"' || c == '\'') {
      quote = quote != 0 ? '\0' : c;
    } else {
      words.back() += c;
    }
  }
  return words;
}

Words expand_response_files(const Words& words, const fs::path& folder) {
  Words expanded;
  Allowance left;
  expand_into(expanded, words, folder, left);
  return expanded;
}

bool Argument::is_any_of(std::initializer_list<std::string_view> options) const {
  return std::ranges::count(options, text()) > 0;
}

bool Argument::starts_with_any(std::initializer_list<std::string_view> prefixes) const {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return text().starts_with(prefix); });
}

bool Argument::lacks_value() const { return words.size() == 1 && takes_value(text()); }

std::string Argument::value_after(std::string_view option) const {
  if (words.size() > 1) return words[1];
  const std::string value = text().substr(option.size());
  return value.starts_with('=') ? value.substr(1) : value;
}

std::vector<Argument> parse_arguments(const Words& words) {
  std::vector<Argument> arguments;
  std::string language;
  for (size_t i = 0; i < words.size(); ++i) {
    Argument& argument = arguments.emplace_back(Words{words[i]}, language);
    if (takes_value(words[i]) && i + 1 < words.size()) argument.words.push_back(words[++i]);
    if (argument.text().starts_with("-x")) language = argument.value_after("-x");
    if (language == "none") language.clear();
  }
  return arguments;
}

}  // namespace shunt::tools
