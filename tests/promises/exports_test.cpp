// The symbols of the three public libraries, held to symbols.txt.
#include "tests/promises/listing.hpp"

namespace shunt::test {
namespace {

// Each [letters] stands for any one of them.
void add_spellings(const std::string& pattern, Names& names) {
  const size_t open = pattern.find('['), close = pattern.find(']');
  if (open == std::string::npos) return void(names.insert(pattern));
  for (size_t i = open + 1; i < close; ++i)
    add_spellings(std::string(pattern).replace(open, close + 1 - open, 1, pattern[i]), names);
}

Names listed_for(const std::string& library) {
  Names names;
  for (const auto& [heading, items] : sections_of("symbols.txt")) {
    for (const std::string& word : heading) {
      if (!word.starts_with(library + ":")) continue;
      const std::string form = word.substr(library.size() + 1);
      for (const std::string& item : items)
        add_spellings(std::string(form).replace(form.find('*'), 1, item), names);
    }
  }
  return names;
}

// A variable comes with its size, which a program that uses it has been linked with.
Names exported_by(const std::string& path) {
  Names names;
  for (const std::string& line : lines_of(run({.argv = {"nm", "-DP", "-td", "--defined-only", path}}).out)) {
    std::string name, kind, address, size;
    std::istringstream(line) >> name >> kind >> address >> size;
    if (kind != "A") names.insert(kind == "T" ? name : name.append("=").append(size));
  }
  return names;
}

TEST(Promised, SymbolsOfThePreload) {
  expect_as_listed(exported_by(built("lib/libshunt.so.1")), listed_for("shunt"));
}

TEST(Promised, SymbolsOfTheDropIns) {
  for (const std::string name : {"blas", "lapack"}) {
    SCOPED_TRACE(name);
    expect_as_listed(exported_by(built("lib/shunt/lib" + name + ".so.3")), listed_for(name));
  }
}

}  // namespace
}  // namespace shunt::test
