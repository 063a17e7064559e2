#include "tools/plugin/pass/opt_out.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/MemoryBuffer.h>

#include <climits>

#include "tools/plugin/pass/channel.hpp"
#include "tools/plugin/pass/directives.hpp"
#include "tools/plugin/pass/place.hpp"

namespace shunt::plugin {
namespace {

using namespace llvm;

// Each operand is {file, first line, last line, reason}.
constexpr const char* notes_name = "shunt.opted_out";
// Of a function, for where there are no lines.
constexpr const char* attribute_name = "shunt-opted-out";

constexpr const char* by_flag = "opted out by -fno-shunt";

struct Extent {
  Function* function;
  unsigned first, last;
};

Extent extent_of(Function& function) {
  const DISubprogram& subprogram = *function.getSubprogram();
  Extent extent{&function, subprogram.getLine(), subprogram.getLine()};
  for (const Instruction& instruction : instructions(function)) {
    const DILocation* location = instruction.getDebugLoc();
    if (location != nullptr && location->getInlinedAt() == nullptr &&
        location->getFile() == subprogram.getFile())
      extent.last = std::max(extent.last, location->getLine());
  }
  return extent;
}

void note_lines(Module& module, DIFile* file, unsigned first, unsigned last, StringRef reason) {
  LLVMContext& context = module.getContext();
  const auto number = [&](unsigned line) {
    return ConstantAsMetadata::get(ConstantInt::get(Type::getInt32Ty(context), line));
  };
  module.getOrInsertNamedMetadata(notes_name)
      ->addOperand(MDNode::get(context, {file, number(first), number(last), MDString::get(context, reason)}));
}

// Its lines take in its lambdas, parallel regions and internal procedures.
void note_function(Function& function, StringRef reason) {
  function.addFnAttr(attribute_name, reason);
  if (function.getSubprogram() == nullptr) return;
  const Extent extent = extent_of(function);
  note_lines(*function.getParent(), function.getSubprogram()->getFile(), extent.first, extent.last, reason);
}

bool has_sanitizer(const Function& function) {
  return any_of(
             std::array{Attribute::SanitizeAddress, Attribute::SanitizeHWAddress, Attribute::SanitizeMemory,
                        Attribute::SanitizeThread, Attribute::SanitizeNumericalStability},
             [&](Attribute::AttrKind kind) { return function.hasFnAttribute(kind); }) ||
         any_of(instructions(function),
                [](const Instruction& each) { return each.hasMetadata(LLVMContext::MD_nosanitize); });
}

void note_annotations(Module& module) {
  const GlobalVariable* annotations = module.getNamedGlobal("llvm.global.annotations");
  if (annotations == nullptr || !annotations->hasInitializer()) return;
  for (const Use& entry : annotations->getInitializer()->operands()) {
    const auto& fields = *cast<Constant>(entry);
    auto* function = dyn_cast<Function>(fields.getOperand(0)->stripPointerCasts());
    StringRef text;
    if (function != nullptr && getConstantStringInfo(fields.getOperand(1), text) &&
        !find_directives(("//" + text).str()).for_functions.empty())
      note_function(*function, "opted out by an attribute");
  }
}

// A comment belongs to the function right below it, or else to the innermost one around it.
void note_comments(Module& module, DIFile* file, ArrayRef<Function*> functions) {
  const std::string path = path_of(*file);
  if (is_system_header(path)) return;
  const auto source = MemoryBuffer::getFile(path);
  if (!source) return;
  const Directives directives = find_directives((*source)->getBuffer());
  if (directives.covers_file) note_lines(module, file, 0, UINT_MAX, "opted out by `shunt: off file`");
  if (directives.for_functions.empty()) return;
  std::vector<Extent> extents;
  for (Function* function : functions) extents.push_back(extent_of(*function));
  stable_sort(extents, [](const Extent& a, const Extent& b) { return a.first < b.first; });
  for (const Directives::Comment& comment : directives.for_functions) {
    const Extent* owner = nullptr;
    for (const Extent& extent : extents) {
      if (extent.first > comment.reach || (owner != nullptr && owner->first >= comment.line)) break;
      if (extent.last >= comment.line) owner = &extent;
    }
    if (owner != nullptr) note_lines(module, file, owner->first, owner->last, "opted out by `shunt: off`");
  }
}

}  // namespace

void note_opt_outs(Module& module) {
  MapVector<DIFile*, std::vector<Function*>> files;
  for (Function& function : module) {
    if (function.isDeclaration()) continue;
    if (has_sanitizer(function)) {
      note_function(function, "opted out: built with a sanitizer");
    } else if (function.hasFnAttribute(Attribute::StrictFP)) {
      note_function(function, "opted out: built with strict floating point");
    }
    // The body of a parallel region has a dot in its name, and is no function to the programmer.
    const DISubprogram* subprogram = function.getSubprogram();
    if (subprogram != nullptr && subprogram->getFile() != nullptr && !function.getName().contains('.'))
      files[subprogram->getFile()].push_back(&function);
  }
  note_annotations(module);
  for (const auto& [file, functions] : files) note_comments(module, file, functions);
}

StringRef opt_out_reason(const DebugLoc& location, const Module& module) {
  if (std::getenv(channel::opted_out) != nullptr) return by_flag;
  const NamedMDNode* notes = module.getNamedMetadata(notes_name);
  if (notes == nullptr) return {};
  for (const DILocation* at = location; at != nullptr; at = at->getInlinedAt()) {
    const DISubprogram& subprogram = *at->getScope()->getSubprogram();
    for (const MDNode* note : notes->operands()) {
      const auto number = [&](int index) {
        return mdconst::extract<ConstantInt>(note->getOperand(index))->getZExtValue();
      };
      const auto covers = [&](const DIFile* file, unsigned line) {
        return note->getOperand(0) == file && number(1) <= line && line <= number(2);
      };
      if (covers(at->getFile(), at->getLine()) || covers(subprogram.getFile(), subprogram.getLine()))
        return cast<MDString>(note->getOperand(3))->getString();
    }
  }
  return {};
}

bool is_opted_out(const DebugLoc& location, const Function& function) {
  return function.hasFnAttribute(attribute_name) ||
         !opt_out_reason(location ? location : place_of(location, function).location, *function.getParent())
              .empty();
}

}  // namespace shunt::plugin
