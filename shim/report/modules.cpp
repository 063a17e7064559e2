#include "shim/report/modules.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <span>

#include "backends/system/real_path.hpp"

namespace shunt {
namespace {

std::string in_hexadecimal(std::span<const unsigned char> bytes) {
  std::string text;
  for (const unsigned char byte : bytes) {
    for (const int digit : {byte >> 4, byte & 15}) text += "0123456789abcdef"[digit];
  }
  return text;
}

// From memory, since the file may have been replaced since it was loaded.
std::string build_id_in_memory(const dl_find_object& found) {
  const auto* start = static_cast<const unsigned char*>(found.dlfo_map_start);
  const auto* header = reinterpret_cast<const ElfW(Ehdr)*>(start);
  constexpr size_t page_bytes = 4096;
  if (std::memcmp(start, ELFMAG, SELFMAG) != 0 ||
      header->e_phoff + header->e_phnum * sizeof(ElfW(Phdr)) > page_bytes)
    return {};
  const uintptr_t bias = found.dlfo_link_map->l_addr - reinterpret_cast<uintptr_t>(start);
  for (const auto& segment :
       std::span(reinterpret_cast<const ElfW(Phdr)*>(start + header->e_phoff), header->e_phnum)) {
    if (segment.p_type != PT_NOTE) continue;
    const auto padded = [&](size_t bytes) {
      const size_t unit = segment.p_align == 8 ? 8 : 4;
      return (bytes + unit - 1) / unit * unit;
    };
    const unsigned char* notes = start + (bias + segment.p_vaddr);
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment.p_filesz;) {
      const auto* note = reinterpret_cast<const ElfW(Nhdr)*>(notes + at);
      const size_t text = at + padded(sizeof *note + note->n_namesz);
      at = text + padded(note->n_descsz);
      if (at <= segment.p_filesz && note->n_type == NT_GNU_BUILD_ID &&
          note->n_namesz == sizeof ELF_NOTE_GNU &&
          std::memcmp(note + 1, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0)
        return in_hexadecimal({notes + text, note->n_descsz});
    }
  }
  return {};
}

std::string file_of(const link_map& object) {
  const char* name = object.l_name[0] != '\0' ? object.l_name : "/proc/self/exe";
  return real_path(name).value_or(object.l_name[0] != '\0' ? name : program_invocation_name);
}

}  // namespace

StackFrame ModuleTable::frame_at(const void* address) {
  dl_find_object found{};
  if (_dl_find_object(const_cast<void*>(address), &found) != 0)
    return {-1, reinterpret_cast<uintptr_t>(address)};
  const link_map* object = found.dlfo_link_map;
  auto known = std::ranges::find_if(
      known_, [&](const Known& each) { return each.object == object && each.name == object->l_name; });
  if (known == known_.end())
    known = known_.insert(known, {object, object->l_name, {file_of(*object), build_id_in_memory(found)}});
  return {static_cast<int>(known - known_.begin()), reinterpret_cast<uintptr_t>(address) - object->l_addr};
}

std::vector<StackModule> ModuleTable::modules() const {
  std::vector<StackModule> modules;
  modules.reserve(known_.size());
  for (const Known& each : known_) modules.push_back(each.module);
  return modules;
}

}  // namespace shunt
