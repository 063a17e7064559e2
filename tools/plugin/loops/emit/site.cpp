#include "tools/plugin/loops/emit/site.hpp"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Module.h>

#include "tools/plugin/loops/read/origin.hpp"

namespace shunt::plugin::loops {
namespace {

constexpr size_t view_words = sizeof(loop::View) / sizeof(int64_t);

llvm::Constant* step_constant(const Recognition& found, const Match& match, llvm::Function& function) {
  llvm::Module& module = *function.getParent();
  llvm::IRBuilder<> builder(module.getContext());
  const Operator& entry = *match.entry;
  const auto number_of = [&](const std::optional<View>& view) {
    const auto all = found.footprints.begin();
    return builder.getInt8(view ? std::ranges::find(found.footprints, *view, &Footprint::view) - all
                                : loop::no_view);
  };
  const auto operand = [&](size_t i) {
    return number_of(i < std::strlen(entry.operands) ? std::optional(match.operands.at(entry.operands[i]))
                                                     : std::nullopt);
  };
  llvm::Constant* source = source_value(module, place_of(found.nest, match, function));
  const int flags = entry.flags | (match.is_upper ? loop::flag::upper : 0) |
                    (match.overwrites ? loop::flag::overwrites : 0);
  return llvm::ConstantStruct::getAnon({string_constant(module, entry.routine),
                                        string_constant(module, entry.name), source, builder.getInt8(flags),
                                        operand(0), operand(1), operand(2), number_of(match.starts),
                                        number_of(match.columns)});
}

// In the order of loop::View's fields.
std::array<llvm::Value*, view_words> words_of(Code& code, const Graph& graph, const View& whole) {
  const auto [table, view] = split_table(graph, whole);
  const auto field = [&](const std::optional<View>& of, Polynomial View::Dimension::*member, size_t d) {
    const int64_t absent = member == &View::Dimension::extent ? 1 : 0;
    return code.integer(of && d < of->dimensions.size() ? of->dimensions[d].*member : absent);
  };
  return {table ? code.integer(view.base) : code.address(view.base),
          field(view, &View::Dimension::extent, 0),
          field(view, &View::Dimension::extent, 1),
          field(view, &View::Dimension::stride, 0),
          field(view, &View::Dimension::stride, 1),
          table ? code.address(table->base) : code.integer(0),
          field(table, &View::Dimension::stride, 0),
          field(table, &View::Dimension::stride, 1)};
}

}  // namespace

Place place_of(const Nest& nest, const Match& match, const llvm::Function& function) {
  const Statement& statement = nest.statements[match.deepest];
  llvm::DebugLoc location = statement.source->getDebugLoc();
  if (!location || location.getLine() == 0) location = nest.loops[statement.loop].source->getStartLoc();
  return plugin::place_of(beside(*nest.loops[0].source, location), function);
}

llvm::Constant* site_constant(const Recognition& found, llvm::Function& function) {
  llvm::Module& module = *function.getParent();
  llvm::IRBuilder<> builder(module.getContext());
  std::vector<uint8_t> roles;
  for (const Footprint& each : found.footprints)
    roles.insert(roles.end(), {static_cast<uint8_t>(each.use), static_cast<uint8_t>(each.view.type.bytes())});
  std::vector<llvm::Constant*> steps;
  for (const Match* match : found.matches()) steps.push_back(step_constant(found, *match, function));
  llvm::Constant* site = llvm::ConstantStruct::getAnon(
      {private_constant(module, llvm::ConstantDataArray::get(module.getContext(), roles), "shunt.roles"),
       private_constant(module, llvm::ConstantStruct::getAnon(steps), "shunt.steps"),
       builder.getInt8(found.footprints.size()), builder.getInt8(steps.size())});
  return private_constant(module, site, "shunt.site");
}

llvm::AllocaInst* emit_views(Code& code, const Recognition& found) {
  llvm::IRBuilder<>& builder = code.builder;
  std::vector<llvm::Value*> words;
  for (const Footprint& each : found.footprints)
    llvm::append_range(words, words_of(code, found.nest.graph, each.view));

  // Most words are constants, and one copy is less for the compiler to work through than a store for each.
  std::vector<uint64_t> constants;
  for (const llvm::Value* word : words) {
    const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(word);
    constants.push_back(constant != nullptr ? constant->getZExtValue() : 0);
  }
  llvm::Constant* pattern = llvm::ConstantDataArray::get(builder.getContext(), constants);
  llvm::AllocaInst* views = code.new_local(pattern->getType());
  builder.CreateLifetimeStart(views);
  builder.CreateMemCpy(views, views->getAlign(),
                       private_constant(*views->getModule(), pattern, "shunt.views"), llvm::Align(1),
                       sizeof(int64_t) * words.size());
  for (unsigned i = 0; i < words.size(); ++i) {
    if (!llvm::isa<llvm::ConstantInt>(words[i]))
      builder.CreateStore(words[i], builder.CreateConstInBoundsGEP1_32(builder.getInt64Ty(), views, i));
  }
  return views;
}

}  // namespace shunt::plugin::loops
