// The files of /proc that describe a process. Its name, and its files' paths, are the program's to choose.
#include "backends/machine/mapped_pages.hpp"
#include "backends/machine/process_stat.hpp"
#include "tests/fuzz/fuzzer.hpp"

namespace shunt::fuzz {
namespace {

void fuzz_stat(std::string_view input) {
  const ProcessStat any(input);
  require(any.state() != ' ', "the state is a word");
  require(any.state() == '\0' || input.find(')') != std::string_view::npos, "the state follows a name");
  for (int number = 4; number <= 52; ++number) any.field(number);

  const std::string text =
      "4711 (" + std::string(input) + ") S 17 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 185937 1\n";
  const ProcessStat named(text);
  require(
      named.id() == 4711 && named.state() == 'S' && named.parent() == 17 && named.started_ticks() == 185937,
      "no name changes a field");
}

void fuzz_maps(std::string_view input) {
  const std::string line(input);
  if (const std::optional<MappedPages> pages = file_pages_in(line.c_str()))
    require(
        reinterpret_cast<uintptr_t>(pages->begin) + pages->bytes > reinterpret_cast<uintptr_t>(pages->begin),
        "the pages are not empty, and do not wrap");

  const std::optional<MappedPages> named =
      file_pages_in(("7f00a000-7f00c000 r-xp 00002000 08:01 42 /" + line).c_str());
  require(named && named->bytes == 0x2000 && named->protection == (PROT_READ | PROT_EXEC),
          "no path changes the pages");
}

}  // namespace

Targets process_targets() { return {{"stat", fuzz_stat}, {"maps", fuzz_maps}}; }

}  // namespace shunt::fuzz
