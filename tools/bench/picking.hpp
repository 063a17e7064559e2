// Picking items by the names that a flag lists.
#pragma once

#include <fnmatch.h>

#include <string>
#include <vector>

#include "backends/system/text.hpp"
#include "tools/command/failure.hpp"

namespace shunt::tools {

// Each of `lists` has names with commas, in which * and ? match. Without any name, all items stay. One that
// matches nothing is refused, as in: --routine "x" matches no shape of the list.
template <class Item, class NameOf>
void keep_named(std::vector<Item>& items, const NameOf& name_of, const std::vector<std::string>& lists,
                const char* flag, const char* nothing) {
  std::vector<std::string> patterns;
  for (const std::string& list : lists) {
    for (const std::string_view name : split_items(list, ',')) patterns.push_back(lower_case(name));
  }
  if (patterns.empty()) return;
  const auto matches = [&](const std::string& pattern, const Item& item) {
    return fnmatch(pattern.c_str(), lower_case(name_of(item)).c_str(), 0) == 0;
  };
  for (const std::string& pattern : patterns) {
    if (std::ranges::none_of(items, [&](const Item& item) { return matches(pattern, item); }))
      throw UsageError("{} {} matches {}", flag, in_quotes(pattern), nothing);
  }
  std::erase_if(items, [&](const Item& item) {
    return std::ranges::none_of(patterns, [&](const std::string& pattern) { return matches(pattern, item); });
  });
}

}  // namespace shunt::tools
