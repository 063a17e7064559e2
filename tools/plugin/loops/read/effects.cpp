#include "tools/plugin/loops/read/effects.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/PatternMatch.h>

#include "tools/plugin/loops/model/near_miss.hpp"

namespace shunt::plugin::loops {
namespace {

using Kind = Node::Kind;
using Need = Condition::Kind;
using llvm::BasicBlock;

constexpr size_t most_loops = 24, most_statements = 32;

}  // namespace

Effects::Effects(Nest& nest, const Cells& cells, Path& start)
    : nest_(nest), graph_(nest.graph), cells_(cells) {
  for (const Cells::Place& place : cells_.places()) {
    const Polynomial address = graph_.polynomial(start.values.of(place.base)) + place.offset;
    start.cells.push_back(graph_.read(graph_.add(address, pointer_type), type_of(place.type)));
  }
  places_ = start.cells;
}

void Effects::keep_cells(const Path& end) {
  for (size_t i = 0; i < places_.size(); ++i) {
    if (end.cells[i] != places_[i]) nest_.cells.push_back({places_[i], end.cells[i]});
  }
}

int Effects::add_loop(const llvm::Loop& source, const Path& outside) {
  if (nest_.loops.size() == most_loops) throw NearMiss("it is too long");
  const auto loop = static_cast<int>(nest_.loops.size());
  nest_.loops.push_back({&source, outside.values.loop, graph_.add({.kind = Kind::counter, .loop = loop})});
  return loop;
}

NodeId Effects::read_now(NodeId address, Type type, const Path& path) {
  return graph_.add({.kind = Kind::read,
                     .type = type,
                     .operands = {address},
                     .loop = path.values.loop,
                     .position = static_cast<int>(nest_.statements.size())});
}

void Effects::assign(NodeId address, NodeId value, const Path& path, const llvm::Instruction& source) {
  if (nest_.statements.size() == most_statements) throw NearMiss("it is too long");
  nest_.statements.push_back(
      {path.values.loop, path.limits, graph_.read(address, graph_[value].type), value, &source});
}

void Effects::load(const llvm::LoadInst& load, Path& path) {
  const Type type = type_of(load.getType());
  const NodeId address = path.values.of(load.getPointerOperand());
  const NodeId read = type.is_real() ? read_now(address, type, path) : graph_.read(address, type);
  const size_t cell = llvm::find(places_, read) - places_.begin();
  path.values.set(&load, cell < places_.size() ? path.cells[cell] : read);
}

void Effects::store(const llvm::StoreInst& store, Path& path) {
  const NodeId value = path.values.of(store.getValueOperand());
  if (const std::optional<size_t> cell = cells_.reached_by(store)) {
    if (graph_.reads_reals(value)) throw NearMiss("it has a side effect: it stores an integer");
    path.cells[*cell] = value;
    return;
  }
  if (!graph_[value].type.is_real()) throw NearMiss("it has a side effect: it stores an integer");
  const NodeId address = path.values.of(store.getPointerOperand());
  assign(address, value, path, store);
  // As in `x[k] = t = x[k] / d`, after which t is the element, whatever it was made from.
  const bool is_copy =
      graph_[value].kind == Kind::read && graph_[graph_[value].operands[0]].kind != Kind::accumulator;
  if (graph_.reads_reals(value) && !is_copy)
    path.values.set(store.getValueOperand(), read_now(address, graph_[value].type, path));
}

void Effects::fill(const llvm::MemIntrinsic& call, Path& path) {
  const auto* copy = llvm::dyn_cast<llvm::MemCpyInst>(&call);
  const bool clears = llvm::PatternMatch::match(call.getArgOperand(1), llvm::PatternMatch::m_Zero());
  const Type type = cells_.real_type() != nullptr ? type_of(cells_.real_type()) : Type{};
  const auto count = graph_.polynomial(path.values.of(call.getLength())).divided_by(type.bytes());
  if ((copy == nullptr && !clears) || !type.is_real() || !count ||
      nest_.loops_around(path.values.loop).size() == deepest_nest)
    throw NearMiss("it copies or sets memory that may not hold its reals");
  Path inside = path;
  const int loop = inside.values.loop = add_loop(*nest_.loops[path.values.loop].source, path);
  nest_.loops[loop].count = graph_.add(*count);
  inside.values.require(Need::has_iterations, no_node);
  path.values.require(Need::not_negative, nest_.loops[loop].count);
  const auto element = [&](const llvm::Value* start) {
    return graph_.add(graph_.polynomial(path.values.of(start)) + nest_.index(loop) * type.bytes(),
                      pointer_type);
  };
  const NodeId value =
      copy != nullptr ? read_now(element(copy->getRawSource()), type, inside) : graph_.number(0, type);
  assign(element(call.getRawDest()), value, inside, call);
}

bool Effects::store_if(const llvm::BranchInst& branch, bool side, Path& path) {
  const BasicBlock *then = branch.getSuccessor(side ? 0 : 1), *after = branch.getSuccessor(side ? 1 : 0);
  if (then->getSingleSuccessor() != after || !after->phis().empty()) return false;
  const auto* store = llvm::dyn_cast_or_null<llvm::StoreInst>(then->getTerminator()->getPrevNode());
  const auto is_harmless = [&](const llvm::Instruction& each) {
    return &each == store || each.isTerminator() ||
           (!each.mayReadOrWriteMemory() && llvm::isSafeToSpeculativelyExecute(&each));
  };
  if (store == nullptr || !store->isSimple() || !store->getValueOperand()->getType()->isFloatingPointTy() ||
      !llvm::all_of(*then, is_harmless))
    return false;
  for (const llvm::Instruction* each = &then->front(); each != store; each = each->getNextNode())
    path.values.set(each, path.values.compute(*each));
  const NodeId address = path.values.of(store->getPointerOperand()),
               value = path.values.of(store->getValueOperand());
  const Type type = graph_[value].type;
  if (llvm::count(llvm::map_range(nest_.statements, std::mem_fn(&Statement::target)),
                  graph_.read(address, type)) == 0)
    return false;
  const NodeId old = read_now(address, type, path);
  assign(address,
         graph_.add({Kind::select,
                     type,
                     {path.values.of(branch.getCondition()), side ? value : old, side ? old : value}}),
         path, *store);
  return true;
}

}  // namespace shunt::plugin::loops
