// Built without exceptions, as entry.hpp is.
#include "shim/entry/numbered.hpp"

#include <cstring>

#include "shim/entry/entries.hpp"
#include "shim/host/binding.hpp"

namespace shunt {

// numbered.inc, and the size of its table
extern "C" {
[[gnu::visibility("hidden")]] extern char shunt_entries_begin[], shunt_entries_end[];
[[gnu::visibility("hidden")]] extern const uint32_t shunt_entry_count;
}

extern "C" void* shunt_enter(Passed& passed, uint32_t number) {
  const size_t id = number / naming_count;
  const auto naming = static_cast<Naming>(number % naming_count);
  if (id < first_forwarded_id) return adapt(passed, id, naming);
  forward_routine(passed, id, naming);
  return nullptr;
}

void* numbered_entry(size_t id, Naming naming) {
  const size_t entry_bytes =
      (reinterpret_cast<uintptr_t>(shunt_entries_end) - reinterpret_cast<uintptr_t>(shunt_entries_begin)) /
      shunt_entry_count;
  return shunt_entries_begin + (id * naming_count + static_cast<size_t>(naming)) * entry_bytes;
}

namespace {

// Takes the family's prefix and suffix off. No plain name ends as the suffix does.
Naming strip_family(std::string_view& name) {
  for (const Naming naming : {Naming::scipy_suffixed, Naming::scipy, Naming::suffixed}) {
    const std::string_view prefix = prefix_of(naming), suffix = suffix_of(naming);
    if (!name.starts_with(prefix) || !name.ends_with(suffix)) continue;
    name.remove_prefix(prefix.size());
    name.remove_suffix(suffix.size());
    return naming;
  }
  return Naming::plain;
}

// A plain name takes the entry point that suits its first caller. Either serves callers of the other width
// too, more slowly.
void* table_entry(Symbol symbol, const Routine& routine, const void* site) {
  const EntryPoints plain = symbol.abi == Abi::fortran ? fortran_entry(routine) : cblas_entry(routine);
  set_plain_entries(symbol.id, plain);
  if (is_renamed(symbol.naming)) return numbered_entry(symbol.id, symbol.naming);
  return convention_at(site, symbol).is_wide ? numbered_entry(symbol.id, Naming::plain_wide) : plain.enter;
}

}  // namespace

void* routine_entry(const char* name, const void* site) {
  std::string_view plain = name;
  const Naming naming = strip_family(plain);
  const Abi abi = plain.starts_with("cblas_") ? Abi::cblas : Abi::fortran;
  for (const Routine& routine : routines) {
    // The first test is only there to be quick.
    if (std::strstr(name, routine.name.data()) == nullptr || !has_entry(routine, abi)) continue;
    const Symbol symbol = symbol_of(routine, abi, naming);
    if (std::strcmp(symbol.name().data(), name) == 0) return table_entry(symbol, routine, site);
  }
  if (!plain.ends_with('_')) return nullptr;
  plain.remove_suffix(1);
  const ForwardedRoutine* forwarded = find_forwarded(plain);
  return forwarded != nullptr ? numbered_entry(forwarded->id, naming) : nullptr;
}

}  // namespace shunt
