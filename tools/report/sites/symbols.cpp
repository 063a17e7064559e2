#include "tools/report/sites/symbols.hpp"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <algorithm>
#include <map>

#include "tools/report/sites/module_files.hpp"
#include "tools/report/sites/names.hpp"

namespace shunt::tools {
namespace {

struct CodeRange {
  uint64_t start, end;
  Dwarf_Die die;
};

// Code that the linker dropped keeps its ranges, at address 0.
void add_ranges(Dwarf_Die* with_ranges, const Dwarf_Die& die, std::vector<CodeRange>& ranges) {
  Dwarf_Addr base = 0, start = 0, end = 0;
  for (ptrdiff_t next = 0; (next = dwarf_ranges(with_ranges, next, &base, &start, &end)) > 0;) {
    if (start > 0 && start < end) ranges.push_back({start, end, die});
  }
}

// Of ranges that are sorted by their start. The nearest one before is not enough: a stripped file has no
// symbol for most of its functions.
template <class Range>
Range* range_with(std::vector<Range>& ranges, uint64_t address) {
  const auto after = std::ranges::upper_bound(ranges, address, {}, &Range::start);
  return after != ranges.begin() && address < after[-1].end ? &after[-1] : nullptr;
}

std::string text_attribute(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  const char* text = dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
  return text != nullptr ? text : "";
}

std::optional<Dwarf_Word> number_attribute(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  return dwarf_formudata(dwarf_attr(&die, name, &attribute), &value) == 0 ? std::optional(value)
                                                                          : std::nullopt;
}

// `symbol` is the function's own, if it has one. GCC gives a function that is local to its file no other
// mangled name.
std::string function_name(Dwarf_Die& function, const std::string& symbol) {
  for (const std::string& name : {text_attribute(function, DW_AT_linkage_name), symbol}) {
    if (is_mangled(name)) return readable_name(name);
  }
  const std::string name = text_attribute(function, DW_AT_name);
  if (name.empty() || name.starts_with('.')) return readable_name(symbol);
  if (name.starts_with("MAIN__") || name == "_QQmain") return readable_name(name);
  // Such as "solve._omp_fn.0" and "solve<double>".
  return name.starts_with("operator") ? name : name.substr(0, name.find_first_of(".<"));
}

SourcePlace place_at(Dwarf_Die& unit, const char* file, int line) {
  if (file == nullptr) return {};
  const std::filesystem::path folder = text_attribute(unit, DW_AT_comp_dir);
  // A relative folder, as distributions record it, is already at the start of the file's name.
  const std::string path = ((folder.is_absolute() ? folder : "") / file).lexically_normal();
  const std::string prefix = (folder / "").lexically_normal();
  const bool is_below = prefix.size() > 1 && path.starts_with(prefix);
  const bool is_system = path.starts_with("/usr/include/") || path.starts_with("/usr/lib/") ||
                         path.starts_with("/usr/local/include/");
  return {"", is_below ? path.substr(prefix.size()) : path, line, is_system};
}

SourcePlace place_of_inlined_call(Dwarf_Die& unit, Dwarf_Die& inlined) {
  Dwarf_Files* files = nullptr;
  const std::optional<Dwarf_Word> file = number_attribute(inlined, DW_AT_call_file);
  if (!file || dwarf_getsrcfiles(&unit, &files, nullptr) != 0) return {};
  return place_at(unit, dwarf_filesrc(files, *file, nullptr, nullptr),
                  static_cast<int>(number_attribute(inlined, DW_AT_call_line).value_or(0)));
}

// What is inlined in `scope` at the address, the outermost first.
std::vector<Dwarf_Die> inlined_at(Dwarf_Die scope, uint64_t address) {
  std::vector<Dwarf_Die> inlined;
  for (int status = dwarf_child(&scope, &scope); status == 0;) {
    if (dwarf_haspc(&scope, address) <= 0) {
      status = dwarf_siblingof(&scope, &scope);
      continue;
    }
    if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine) inlined.push_back(scope);
    status = dwarf_child(&scope, &scope);
  }
  return inlined;
}

}  // namespace

// libdwfl would do some of this, but it asks debuginfod servers, and it needs the .debug_aranges that clang
// does not write.
class ModuleSymbols::Tables {
 public:
  // Either file may be null.
  Tables(ElfHandle program, ElfHandle debug)
      : program_(std::move(program)),
        debug_(std::move(debug)),
        dwarf_(dwarf_begin_elf((debug_ ? debug_ : program_).get(), DWARF_C_READ, nullptr), dwarf_end) {
    for (Elf* elf : {program_.get(), debug_.get()}) {
      if (elf != nullptr) std::ranges::copy(function_symbols(elf), std::back_inserter(symbols_));
    }
    std::ranges::stable_sort(symbols_, {}, &FunctionSymbol::start);
    Dwarf_CU* unit = nullptr;
    uint8_t type = 0;
    Dwarf_Die die, split;
    while (dwarf_ && dwarf_get_units(dwarf_.get(), unit, &unit, nullptr, &type, &die, &split) == 0)
      add_ranges(&die, type == DW_UT_skeleton && split.addr != nullptr ? split : die, units_);
    std::ranges::stable_sort(units_, {}, &CodeRange::start);
  }

  std::vector<SourcePlace> places_at(uint64_t address) {
    const FunctionSymbol* covering = range_with(symbols_, address);
    const std::string symbol = covering != nullptr ? covering->name : "";
    CodeRange* in_unit = range_with(units_, address);
    if (in_unit == nullptr) return {{readable_name(symbol)}};

    Dwarf_Die& unit = in_unit->die;
    Dwarf_Line* row = dwarf_getsrc_die(&unit, address);
    int line = 0;
    dwarf_lineno(row, &line);
    std::vector<SourcePlace> places{place_at(unit, dwarf_linesrc(row, nullptr, nullptr), line)};
    CodeRange* function = range_with(functions_of(unit), address);
    if (function != nullptr) {
      for (std::vector<Dwarf_Die> inlined = inlined_at(function->die, address); !inlined.empty();
           inlined.pop_back()) {
        places.back().function = function_name(inlined.back(), "");
        places.push_back(place_of_inlined_call(unit, inlined.back()));
      }
    }
    places.back().function =
        function != nullptr ? function_name(function->die, symbol) : readable_name(symbol);
    return places;
  }

 private:
  std::vector<CodeRange>& functions_of(Dwarf_Die& unit) {
    const auto [entry, is_new] = functions_.try_emplace(unit.addr);
    if (is_new) {
      const auto add = [](Dwarf_Die* function, void* ranges) -> int {
        add_ranges(function, *function, *static_cast<std::vector<CodeRange>*>(ranges));
        return DWARF_CB_OK;
      };
      dwarf_getfuncs(&unit, add, &entry->second, 0);
      std::ranges::stable_sort(entry->second, {}, &CodeRange::start);
    }
    return entry->second;
  }

  ElfHandle program_, debug_;
  std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf_;
  std::vector<FunctionSymbol> symbols_;
  std::vector<CodeRange> units_;
  std::map<const void*, std::vector<CodeRange>> functions_;  // of the units that were asked about
};

ModuleSymbols::ModuleSymbols(const StackModule& module, std::filesystem::file_time_type recorded,
                             const std::string& debug_folder) {
  std::error_code ignored;
  ElfHandle program = open_elf(module.path);
  if (!program) {
    state_ = std::filesystem::exists(module.path, ignored) ? State::not_a_program : State::missing;
  } else if (gnu_build_id(program.get()) != module.build_id ||
             (module.build_id.empty() && std::filesystem::last_write_time(module.path, ignored) > recorded)) {
    state_ = State::changed;
    program.reset();
  }
  ElfHandle debug = open_debug_file(module.build_id, debug_folder, program.get(), module.path);
  if (!program && !debug) return;
  state_ = State::readable;
  tables_ = std::make_unique<Tables>(std::move(program), std::move(debug));
}

ModuleSymbols::~ModuleSymbols() = default;

// The instruction after a call may belong to another line, or to another function.
std::vector<SourcePlace> ModuleSymbols::places_of_call(uint64_t offset) {
  return tables_ && offset > 0 ? tables_->places_at(offset - 1) : std::vector<SourcePlace>(1);
}

}  // namespace shunt::tools
