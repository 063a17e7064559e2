// Where in the source a piece of code comes from.
#pragma once

#include <llvm/IR/DebugLoc.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/GlobalVariable.h>

#include <string>

namespace shunt::plugin {

struct Place {
  std::string file;      // relative to the working folder, if it lies below that
  std::string function;  // as the source spells it
  unsigned line = 0;
  llvm::DebugLoc location{};
};

// An inlined location gives the place in the function that was inlined.
Place place_of(const llvm::DebugLoc& location, const llvm::Function& function);

// A global that holds `value`, and that only `module` can name.
llvm::GlobalVariable* private_constant(llvm::Module& module, llvm::Constant* value, const llvm::Twine& name);

// A loop::Source, and the address of a constant one in `module`.
llvm::Constant* source_value(llvm::Module& module, const Place& place);
llvm::Constant* source_constant(llvm::Module& module, const Place& place);

// A constant C string in `module`.
llvm::Constant* string_constant(llvm::Module& module, llvm::StringRef text);

// The absolute path at which the file can be read, whatever -ffile-prefix-map has made of its name.
std::string path_of(const llvm::DIFile& file);

bool is_system_header(llvm::StringRef path);

}  // namespace shunt::plugin
