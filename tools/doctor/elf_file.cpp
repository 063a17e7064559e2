#include "tools/doctor/elf_file.hpp"

#include <fcntl.h>
#include <gelf.h>
#include <link.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "tools/command/failure.hpp"

extern "C" const ElfW(Ehdr) __ehdr_start;  // NOLINT(bugprone-reserved-identifier): this program's own

namespace shunt::tools {
namespace {

GElf_Ehdr header_of(Elf* elf) {
  GElf_Ehdr header{};
  gelf_getehdr(elf, &header);
  return header;
}

std::string_view bytes_of(Elf* elf) {
  size_t size = 0;
  const char* start = elf_rawfile(elf, &size);
  return {start, size};
}

// Calls `visit` with the header and the data of each section.
template <class Visit>
void for_each_section(Elf* elf, Visit visit) {
  for (Elf_Scn* section = elf_nextscn(elf, nullptr); section != nullptr;
       section = elf_nextscn(elf, section)) {
    GElf_Shdr header{};
    if (gelf_getshdr(section, &header) != nullptr) visit(header, elf_getdata(section, nullptr));
  }
}

std::string machine_name(int machine) {
  switch (machine) {
    case EM_X86_64: return "x86-64";
    case EM_AARCH64: return "64-bit Arm";
    case EM_PPC64: return "POWER";
    case EM_RISCV: return "RISC-V";
    default: return fmt::format("ELF machine {}", machine);
  }
}

}  // namespace

ElfFile::ElfFile(std::string path) : path_(std::move(path)) {
  if (std::error_code error; std::filesystem::file_size(path_, error) > most_elf_gibibytes << 30 && !error)
    throw Failure("{} is larger than the limit of {} GiB", path_, most_elf_gibibytes);
  const int descriptor = open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) throw Failure("cannot read {}: {}", path_, std::strerror(errno));
  elf_version(EV_CURRENT);
  elf_.reset(elf_begin(descriptor, ELF_C_READ_MMAP, nullptr), elf_end);
  elf_cntl(elf_.get(), ELF_C_FDREAD);
  close(descriptor);
  if (elf_kind(elf_.get()) != ELF_K_ELF) throw Failure("{} is cut short or damaged", path_);
  read_segments();
}

void ElfFile::read_segments() {
  const std::string_view file = bytes_of(elf_.get());
  for (int i = 0; i < header_of(elf_.get()).e_phnum; ++i) {
    GElf_Phdr segment{};
    if (gelf_getphdr(elf_.get(), i, &segment) == nullptr || segment.p_filesz > file.size() ||
        (segment.p_filesz > 0 && segment.p_offset > file.size() - segment.p_filesz)) {
      throw Failure("{} is cut short or damaged", path_);
    }
    if (segment.p_type == PT_INTERP && segment.p_filesz > 0)
      loader_ = file.substr(segment.p_offset, segment.p_filesz - 1);
    if (segment.p_type != PT_DYNAMIC) continue;
    Elf_Data* entries =
        elf_getdata_rawchunk(elf_.get(), static_cast<int64_t>(segment.p_offset), segment.p_filesz, ELF_T_DYN);
    GElf_Dyn entry{};
    for (int j = 0; gelf_getdyn(entries, j, &entry) != nullptr; ++j) {
      is_pie_ |= entry.d_tag == DT_FLAGS_1 && (entry.d_un.d_val & DF_1_PIE) != 0;
      asks_for_auditor_ |= entry.d_tag == DT_AUDIT || entry.d_tag == DT_DEPAUDIT;
    }
  }
}

std::string ElfFile::foreignness() const {
  const GElf_Ehdr header = header_of(elf_.get());
  if (header.e_ident[EI_CLASS] == ELFCLASS32) return "a 32-bit program";
  if (header.e_machine != __ehdr_start.e_machine) return "built for " + machine_name(header.e_machine);
  return loader_.find("ld-musl") != std::string::npos ? "built for musl" : "";
}

bool ElfFile::is_program() const {
  const int type = header_of(elf_.get()).e_type;
  return type == ET_EXEC || (type == ET_DYN && (is_pie_ || !loader_.empty()));
}

ElfFile::Symbols ElfFile::symbols() const {
  Symbols symbols;
  for_each_section(elf_.get(), [&](const GElf_Shdr& section, Elf_Data* data) {
    const bool is_dynamic = section.sh_type == SHT_DYNSYM;
    if (!is_dynamic && section.sh_type != SHT_SYMTAB) return;
    symbols.is_stripped &= is_dynamic;
    GElf_Sym symbol{};
    for (int i = 1; gelf_getsym(data, i, &symbol) != nullptr; ++i) {
      const char* name = elf_strptr(elf_.get(), section.sh_link, symbol.st_name);
      if (name == nullptr || GELF_ST_TYPE(symbol.st_info) == STT_OBJECT) continue;
      if (symbol.st_shndx != SHN_UNDEF) symbols.defined.emplace_back(name);
      if (is_dynamic) (symbol.st_shndx != SHN_UNDEF ? symbols.exported : symbols.imported).emplace_back(name);
    }
  });
  return symbols;
}

bool ElfFile::holds_text(std::string_view text) const {
  bool found = false;
  for_each_section(elf_.get(), [&](const GElf_Shdr& section, const Elf_Data* data) {
    const bool has_constants =
        section.sh_type == SHT_PROGBITS && (section.sh_flags & (SHF_ALLOC | SHF_EXECINSTR)) == SHF_ALLOC;
    if (!found && has_constants && data != nullptr && data->d_buf != nullptr)
      found = memmem(data->d_buf, data->d_size, text.data(), text.size()) != nullptr;
  });
  return found;
}

}  // namespace shunt::tools
