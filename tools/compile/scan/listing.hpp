// The findings of a whole scan, each once, as text or JSON.
#pragma once

#include <map>
#include <set>

#include "tools/compile/scan/jobs.hpp"

namespace shunt::tools {

class Listing {
 public:
  void add(const Unit& unit, const Compilation& compilation);

  std::string text() const;
  std::string json() const;

 private:
  struct Item {
    std::string file;
    unsigned line;
    std::string name, formula, domain, reason;
    // A template's instances differ in these, and count as one.
    std::string function, layout;

    auto key() const { return std::tie(file, line, name, formula, domain, reason); }
    bool operator<(const Item& other) const { return key() < other.key(); }
  };

  std::map<std::string, std::set<Item>> lists_{{"operators", {}}, {"rejected", {}}, {"regions", {}}};
  std::map<std::string, std::string> failures_;  // the compiler's messages, by file
  std::set<std::string> files_;
};

}  // namespace shunt::tools
