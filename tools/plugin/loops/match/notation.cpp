// Parses the library's formulas.
#include <algorithm>
#include <ranges>

#include "tools/plugin/loops/match/library.hpp"

namespace shunt::plugin::loops {
namespace {

// Takes `word` and the blanks after it off the front.
bool skip(std::string_view& text, std::string_view word) {
  if (!text.starts_with(word)) return false;
  text.remove_prefix(std::min(text.find_first_not_of(' ', word.size()), text.size()));
  return true;
}

char letter(std::string_view& text) {
  const char first = text.at(0);
  skip(text, text.substr(0, 1));
  return first;
}

Formula::Operand operand(std::string_view& text) {
  using Age = Formula::Operand::Age;
  Formula::Operand parsed;
  parsed.age = skip(text, "old") ? Age::old : skip(text, "new") ? Age::done : Age::any;
  parsed.name = letter(text);
  skip(text, "[");
  parsed.is_by_column = skip(text, "column");
  for (; !skip(text, "]"); skip(text, ",")) parsed.indices += letter(text);
  return parsed;
}

}  // namespace

Formula::Formula(std::string_view text) {
  skip(text, "");
  target = operand(text);
  subtracts = skip(text, "-=");
  adds = subtracts || skip(text, "+=");
  skip(text, "=");
  if (text.at(1) == '*') scalar = letter(text);
  while (!text.empty() && !skip(text, ":")) {
    const bool divides = skip(text, "/");
    skip(text, "*");
    factors.push_back(operand(text));
    factors.back().divides = divides;
  }
  is_sparse = skip(text, "k in row i");
  is_under_root = skip(text, "under a root");
  if (!text.empty()) {
    const char smaller = letter(text);
    const int gap = skip(text, "<=") ? 0 : (skip(text, "<"), 1);
    triangle = {letter(text), smaller, gap};
  }
  indices = target.indices;
  for (const Operand& factor : factors) {
    std::ranges::copy_if(factor.indices, std::back_inserter(indices),
                         [&](char index) { return indices.find(index) == std::string::npos; });
  }
}

Operator::Operator(const Entry& entry) : Entry(entry) {
  for (const auto text : std::views::split(std::string_view(formulas), ';'))
    steps.emplace_back(std::string_view(text.begin(), text.end()));
  if (scaling != nullptr) scale.emplace(scaling);
}

size_t Operator::level() const {
  return std::ranges::max(steps |
                          std::views::transform([](const Formula& step) { return step.indices.size(); }));
}

}  // namespace shunt::plugin::loops
