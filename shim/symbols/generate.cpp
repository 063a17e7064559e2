// A build step: writes the assembly of one library's exported names, from the routine table and the lists.
// Usage: generate preload|blas|lapack|engine FOLDER_OF_LISTS
#include <algorithm>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "backends/routine/stages.hpp"
#include "shim/host/loop_host.hpp"
#include "shim/host/thread_controls.hpp"
#include "shim/sparse/routines.hpp"
#include "shim/symbols/symbol.hpp"

namespace shunt {
namespace {

using Words = std::vector<std::string>;

std::vector<Words> read_list(const std::string& path) {
  std::ifstream file(path);
  if (!file) throw std::runtime_error("cannot read " + path);
  std::vector<Words> lines;
  for (std::string line; std::getline(file, line);) {
    std::istringstream stream(line.substr(0, line.find('#')));
    Words words;
    for (std::string word; stream >> word;) words.push_back(word);
    if (!words.empty()) lines.push_back(words);
  }
  return lines;
}

ForwardedRoutine describe(std::string pattern, const std::string& name, size_t id) {
  constexpr uint8_t absent = ForwardedRoutine::absent;
  const Inside inside = pattern.starts_with('=')   ? Inside::kept
                        : pattern.starts_with('~') ? Inside::settled
                                                   : Inside::planned;
  pattern.erase(0, inside != Inside::planned ? 1 : 0);
  const auto* stage = std::ranges::find(stages, name, &Routine::name);
  ForwardedRoutine routine{
      .id = static_cast<uint16_t>(id),
      .words = 0,
      .flags = {absent, absent, absent, absent},
      .m = absent,
      .n = absent,
      .k = absent,
      .lwork = absent,
      .stage = stage != stages.end() ? static_cast<uint8_t>(stage - stages.begin()) : absent,
      .inside = inside,
      .name = {}};
  if (name.size() >= routine.name.size() || id >= loop_symbol_id)
    throw std::runtime_error("no room for " + name);
  name.copy(routine.name.data(), name.size());
  size_t flags = 0;
  for (size_t i = 0; i < pattern.size(); ++i) {
    const char letter = pattern[i];
    const auto position = static_cast<uint8_t>(i);
    routine.words += letter == 'f' || letter == 'c' ? 2 : 1;
    if (letter == 'f') routine.flags.at(flags++) = position;
    if (letter == 'm' || letter == 's') routine.m = position;
    if (letter == 'n' || letter == 's') routine.n = position;
    if (letter == 'k') routine.k = position;
    if (letter == 'w') routine.lwork = position;
  }
  return routine;
}

std::vector<ForwardedRoutine> forwarded_routines(const std::string& folder) {
  std::vector<ForwardedRoutine> all;
  for (const Words& line : read_list(folder + "/forwarded.txt")) {
    for (size_t i = 1; i < line.size(); ++i)
      all.push_back(describe(line[0], line[i], first_forwarded_id + all.size()));
  }
  return all;
}

void write_stub(const char* name) { std::printf("STUB %s\n", name); }

// shim/front/renamed.map explains the version.
void write_stub(const Symbol& symbol) {
  const SymbolName name = symbol.name();
  write_stub(name.data());
  if (is_renamed(symbol.naming))
    std::printf(".symver %s, %s@SHUNT_RENAMED, remove\n", name.data(), name.data());
}

void write_recorded_stubs(bool blas, const std::string& folder, Naming naming = Naming::plain) {
  for (const Routine& routine : routines) {
    for (const Abi abi : {Abi::fortran, Abi::cblas}) {
      const bool is_blas = routine.operation->level != Level::lapack;
      if (has_entry(routine, abi) && is_blas == blas) write_stub(symbol_of(routine, abi, naming));
    }
  }
  if (blas) return;
  for (const ForwardedRoutine& routine : forwarded_routines(folder)) {
    write_stub({.routine = routine.name.data(), .id = routine.id, .naming = naming});
  }
}

void write_batch_stubs() {
  for (const auto& names : batch_routines) {
    for (const char* name : names) {
      for (const Abi abi : {Abi::fortran, Abi::cblas}) write_stub(Symbol{name, 0, abi}.name().data());
    }
  }
}

void write_front(const std::string& kind, const std::string& folder) {
  std::puts("#include \"stubs.inc\"");
  if (kind != "lapack") write_recorded_stubs(true, folder);
  if (kind != "lapack") write_batch_stubs();
  if (kind == "blas") {
    for (const char* name : thread_controls) write_stub(name);
  }
  if (kind != "blas") write_recorded_stubs(false, folder);
  // A drop-in stands for a BLAS, which never had these.
  if (kind == "preload") {
    for (const SparseSymbol& symbol : sparse_symbols) write_stub(symbol.name().data());
    for (const Naming naming : renamings) {
      for (const bool blas : {true, false}) write_recorded_stubs(blas, folder, naming);
    }
    return;
  }
  for (const Words& line : read_list((folder + "/").append(kind).append("_auxiliary.txt"))) {
    for (const std::string& name : line) write_stub(name.c_str());
  }
}

void write_label(const char* name) { std::printf(".globl %s\n.hidden %s\n%s:\n", name, name, name); }

void write_engine(const std::string& folder) {
  const std::vector<ForwardedRoutine> forwarded = forwarded_routines(folder);
  const size_t entries = (first_forwarded_id + forwarded.size()) * naming_count;
  std::printf("#include \"numbered.inc\"\nNUMBERED_ENTRIES %zu\n.section .rodata\n.balign 8\n", entries);
  write_label("shunt_entry_count");
  std::printf(".long %zu\n", entries);
  write_label("shunt_forwarded_begin");
  for (const ForwardedRoutine& routine : forwarded) {
    std::array<uint8_t, sizeof routine> bytes{};
    std::memcpy(bytes.data(), &routine, sizeof routine);
    for (size_t i = 0; i < bytes.size(); ++i) std::printf(i == 0 ? ".byte %d" : ",%d", bytes.at(i));
    std::puts("");
  }
  write_label("shunt_forwarded_end");
}

}  // namespace
}  // namespace shunt

int main(int argc, char** argv) try {
  if (argc != 3) throw std::runtime_error("usage: generate preload|blas|lapack|engine FOLDER_OF_LISTS");
  if (std::strcmp(argv[1], "engine") == 0) {
    shunt::write_engine(argv[2]);
  } else {
    shunt::write_front(argv[1], argv[2]);
  }
  return std::fflush(stdout) == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "generate: %s\n", error.what());
  return 1;
}
