#include "tools/plugin/loops/emit/code.hpp"

#include <bit>

namespace shunt::plugin::loops {

using Kind = Node::Kind;

llvm::Type* Code::type(Type of) {
  if (of.is_real()) return of.bits == 32 ? builder.getFloatTy() : builder.getDoubleTy();
  return of.is_pointer() ? static_cast<llvm::Type*>(builder.getPtrTy()) : builder.getIntNTy(of.bits);
}

llvm::BasicBlock* Code::new_block(const char* name) const {
  return llvm::BasicBlock::Create(builder.getContext(), name, otherwise_->getParent(), otherwise_);
}

llvm::AllocaInst* Code::new_local(llvm::Type* of) const {
  llvm::BasicBlock& entry = otherwise_->getParent()->getEntryBlock();
  return llvm::IRBuilder<>(&entry, entry.begin()).CreateAlloca(of);
}

void Code::require(llvm::Value* condition) {
  untested_ = untested_ != nullptr ? builder.CreateLogicalAnd(untested_, condition) : condition;
}

void Code::test_requirements() {
  if (untested_ == nullptr) return;
  llvm::BasicBlock* passed = new_block("shunt.guard");
  builder.CreateCondBr(std::exchange(untested_, nullptr), passed, otherwise_);
  builder.SetInsertPoint(passed);
}

bool Code::is_harmless(NodeId id) {
  if (known.values.contains(id) || harmless_.contains(id)) return true;
  const Node& node = graph_[id];
  const auto* source = node.kind == Kind::other ? llvm::cast<llvm::Instruction>(node.source) : nullptr;
  const bool divides = node.kind == Kind::quotient || (source != nullptr && source->isIntDivRem());
  if (node.kind == Kind::read || llvm::isa_and_nonnull<llvm::CallBase>(source) ||
      (divides && graph_.polynomial(node.operands[1]).constant().value_or(0) <= 0))
    return false;
  return llvm::all_of(graph_.parts(id), [&](NodeId part) { return is_harmless(part); }) &&
         harmless_.insert(id).second;
}

llvm::Value* Code::value(NodeId id) {
  if (const auto found = known.values.find(id); found != known.values.end()) return found->second;
  if (untested_ != nullptr && !is_harmless(id)) test_requirements();
  llvm::Value* computed = compute(id);
  return known.values[id] = computed;
}

llvm::Value* Code::integer(const Polynomial& sum) {
  if (const auto found = known.integers.find(sum); found != known.integers.end()) return found->second;
  llvm::Value* total = nullptr;
  for (const Polynomial::Monomial& monomial : llvm::reverse(sum.monomials())) {
    llvm::Value* product = nullptr;
    for (const NodeId atom : monomial.atoms) {
      if (atom == no_node) break;
      llvm::Value* own = value(atom);
      llvm::Value*& wide = known.integers[Polynomial::atom(atom)];
      if (wide == nullptr) {
        wide = graph_[atom].type.is_pointer() ? builder.CreatePtrToInt(own, builder.getInt64Ty())
                                              : builder.CreateSExt(own, builder.getInt64Ty());
      }
      product = product != nullptr ? builder.CreateMul(product, wide) : wide;
    }
    llvm::Value* coefficient = builder.getInt64(monomial.coefficient);
    product = product == nullptr          ? coefficient
              : monomial.coefficient == 1 ? product
                                          : builder.CreateMul(product, coefficient);
    total = total != nullptr ? builder.CreateAdd(total, product) : product;
  }
  return known.integers[sum] = total != nullptr ? total : builder.getInt64(0);
}

llvm::Value* Code::address(const Polynomial& sum) {
  const std::vector<NodeId> pointers = graph_.pointers(sum);
  if (pointers.size() != 1 || sum.factor_of(pointers[0]) != 1)
    return builder.CreateIntToPtr(integer(sum), builder.getPtrTy());

  Polynomial offset = sum.without(pointers[0]);
  llvm::Value* base = nullptr;
  if (graph_[pointers[0]].kind == Kind::row_origin) {
    const std::vector<NodeId> atoms = offset.atoms();
    const NodeId pitch =
        *llvm::find_if(atoms, [&](NodeId atom) { return graph_[atom].kind == Kind::row_pitch; });
    base = builder.CreateLoad(builder.getPtrTy(),
                              address(Polynomial::atom(graph_[pitch].operands[0]) + offset.factor_of(pitch)));
    offset = offset.without(pitch);
  } else {
    base = value(pointers[0]);
  }
  return offset == 0 ? base : builder.CreatePtrAdd(base, integer(offset));
}

llvm::Value* Code::copy_of(const Node& node) {
  llvm::SmallVector<llvm::Value*> operands;
  for (const NodeId operand : node.operands) operands.push_back(value(operand));
  if (node.source == nullptr) {
    if (node.kind == Kind::negate) return builder.CreateFNeg(operands.front());
    if (node.kind == Kind::select) return builder.CreateSelect(operands[0], operands[1], operands[2]);
    using Opcode = llvm::Instruction::BinaryOps;
    return builder.CreateBinOp(node.kind == Kind::add        ? Opcode::FAdd
                               : node.kind == Kind::subtract ? Opcode::FSub
                               : node.kind == Kind::multiply ? Opcode::FMul
                                                             : Opcode::FDiv,
                               operands[0], operands[1]);
  }
  llvm::Instruction* copy = llvm::cast<llvm::Instruction>(node.source)->clone();
  for (unsigned i = 0; i < operands.size(); ++i) copy->setOperand(i, operands[i]);
  return builder.Insert(copy);
}

llvm::Value* Code::compute(NodeId id) {
  const Node& node = graph_[id];
  switch (node.kind) {
    case Kind::outside: return const_cast<llvm::Value*>(node.source);
    case Kind::number: return llvm::ConstantFP::get(type(node.type), std::bit_cast<double>(node.number_bits));
    case Kind::polynomial:
      return node.type.is_pointer() ? address(node.polynomial)
                                    : builder.CreateTrunc(integer(node.polynomial), type(node.type));
    case Kind::read:
      return builder.CreateAlignedLoad(type(node.type), value(node.operands[0]), llvm::Align(1));
    case Kind::quotient:
    case Kind::minimum: {
      llvm::Value* a = value(node.operands[0]);
      llvm::Value* b = value(node.operands[1]);
      return node.kind == Kind::quotient ? builder.CreateSDiv(a, b)
                                         : builder.CreateBinaryIntrinsic(llvm::Intrinsic::smin, a, b);
    }
    case Kind::add:
    case Kind::subtract:
    case Kind::multiply:
    case Kind::divide:
    case Kind::negate:
    case Kind::multiply_add:
    case Kind::select:
    case Kind::other: return copy_of(node);
    default: throw std::logic_error("a value is used outside its loop");
  }
}

}  // namespace shunt::plugin::loops
