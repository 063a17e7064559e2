#include "tools/plugin/pass/place.hpp"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include "tools/plugin/pass/channel.hpp"

namespace shunt::plugin {
namespace {

using namespace llvm;
using Path = SmallString<256>;

Path recorded_path(const DIFile& file) {
  Path path(sys::path::is_absolute(file.getFilename()) ? "" : file.getDirectory());
  sys::path::append(path, file.getFilename());
  return path;
}

// `..` stays, since the folder before it may be a link.
std::string absolute(Path path) {
  std::ignore = sys::fs::make_absolute(path);
  sys::path::remove_dots(path);
  return std::string(path);
}

std::string shown_name(const DIFile& file) {
  Path path = recorded_path(file);
  sys::path::remove_dots(path);
  Path folder;
  std::ignore = sys::fs::current_path(folder);
  folder += '/';
  StringRef name = path;
  name.consume_front(folder);
  return name.str();
}

// flang's names are lower case, between capitals that say what follows: _QMmoduleFhostPprocedure.
std::string fortran_name(StringRef symbol) {
  if (symbol == "_QQmain") return "main";
  return symbol.substr(symbol.rfind('P') + 1).str();
}

std::string cxx_name(const std::string& symbol) {
  ItaniumPartialDemangler demangler;
  if (demangler.partialDemangle(symbol.c_str()) || !demangler.isFunction()) return symbol;
  const std::unique_ptr<char, decltype(&std::free)> name(demangler.getFunctionName(nullptr, nullptr),
                                                         std::free);
  StringRef text = name.get();
  text.consume_front("(anonymous namespace)::");
  // A lambda goes by the function around it.
  if (text.contains("::$_") || text.contains("::'lambda")) text = text.split('(').first;
  return text.str();
}

// What follows a dot marks a copy, or the body of a parallel region.
std::string source_name(StringRef symbol, const DISubprogram* subprogram) {
  symbol = symbol.split('.').first;
  if (symbol.starts_with("_Q")) return fortran_name(symbol);
  if (symbol.starts_with("_Z")) return cxx_name(symbol.str());
  if (subprogram != nullptr && subprogram->getUnit() != nullptr &&
      dwarf::isFortran(static_cast<dwarf::SourceLanguage>(subprogram->getUnit()->getSourceLanguage())))
    symbol.consume_back("_");
  return symbol.str();
}

}  // namespace

Place place_of(const DebugLoc& location, const Function& function) {
  const DISubprogram* own = function.getSubprogram();
  const DISubprogram* subprogram = location ? location->getScope()->getSubprogram() : own;
  StringRef symbol = function.getName();
  if (subprogram != nullptr && !subprogram->getLinkageName().empty()) {
    symbol = subprogram->getLinkageName();
  } else if (subprogram != own) {
    symbol = subprogram->getName();
  }
  Place place{.file = function.getParent()->getSourceFileName(), .function = source_name(symbol, subprogram)};
  if (subprogram == nullptr) return place;
  place.location = location && location.getLine() != 0
                       ? location
                       : DebugLoc(DILocation::get(function.getContext(), subprogram->getLine(), 0,
                                                  const_cast<DISubprogram*>(subprogram)));
  place.line = place.location.getLine();
  if (const DIFile* file = place.location->getFile()) place.file = shown_name(*file);
  return place;
}

GlobalVariable* private_constant(Module& module, Constant* value, const Twine& name) {
  auto* global = new GlobalVariable(module, value->getType(), true, GlobalValue::PrivateLinkage, value, name);
  global->setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
  return global;
}

Constant* string_constant(Module& module, StringRef text) {
  GlobalVariable* global =
      private_constant(module, ConstantDataArray::getString(module.getContext(), text), "shunt.text");
  global->setAlignment(Align(1));
  return global;
}

Constant* source_value(Module& module, const Place& place) {
  Constant* line = ConstantInt::get(Type::getInt32Ty(module.getContext()), place.line);
  return ConstantStruct::getAnon(
      {string_constant(module, place.file), string_constant(module, place.function), line});
}

Constant* source_constant(Module& module, const Place& place) {
  return private_constant(module, source_value(module, place), "shunt.source");
}

std::string path_of(const DIFile& file) {
  const char* maps = std::getenv(channel::prefix_maps);
  if (maps == nullptr) return absolute(recorded_path(file));
  for (const StringRef map : split(maps, '\n')) {
    const auto [real, recorded] = map.split('=');
    for (Path path : {Path(file.getFilename()), recorded_path(file)}) {
      if (sys::path::replace_path_prefix(path, recorded, real) && sys::fs::exists(path))
        return absolute(path);
    }
  }
  return absolute(recorded_path(file));
}

bool is_system_header(StringRef path) {
  // clang reaches libstdc++'s headers from its own folder.
  return any_of(std::array{"/usr/include/", "/usr/local/include/", "/usr/lib/", "/usr/bin/../", "/lib/gcc/"},
                [&](const char* folder) { return path.starts_with(folder); });
}

}  // namespace shunt::plugin
