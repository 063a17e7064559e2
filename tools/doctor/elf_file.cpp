#include "tools/doctor/elf_file.hpp"

#include <link.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "tools/command/elf_input.hpp"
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
  if (access(path_.c_str(), R_OK) != 0) throw Failure("cannot read {}: {}", path_, std::strerror(errno));
  elf_ = open_elf(path_);
  if (!elf_) throw Failure("{} is cut short or damaged", path_);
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
  for_each_symbol(elf_.get(), [&](const GElf_Sym& symbol, const char* name, bool is_dynamic) {
    symbols.is_stripped &= is_dynamic;
    if (GELF_ST_TYPE(symbol.st_info) == STT_OBJECT) return;
    if (symbol.st_shndx != SHN_UNDEF) symbols.defined.emplace_back(name);
    if (is_dynamic) (symbol.st_shndx != SHN_UNDEF ? symbols.exported : symbols.imported).emplace_back(name);
  });
  return symbols;
}

bool ElfFile::holds_text(std::string_view text) const {
  bool found = false;
  for_each_section(elf_.get(), [&](Elf_Scn* section, const GElf_Shdr& header) {
    const bool has_constants =
        header.sh_type == SHT_PROGBITS && (header.sh_flags & (SHF_ALLOC | SHF_EXECINSTR)) == SHF_ALLOC;
    const Elf_Data* data = has_constants && !found ? elf_getdata(section, nullptr) : nullptr;
    if (data != nullptr && data->d_buf != nullptr)
      found = memmem(data->d_buf, data->d_size, text.data(), text.size()) != nullptr;
  });
  return found;
}

}  // namespace shunt::tools
