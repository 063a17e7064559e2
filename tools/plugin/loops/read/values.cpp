#include "tools/plugin/loops/read/values.hpp"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>

#include "tools/plugin/loops/model/near_miss.hpp"
#include "tools/plugin/loops/read/evolution.hpp"

namespace shunt::plugin::loops {
namespace {

using Kind = Node::Kind;
using llvm::Instruction;

Kind kind_of(const Instruction& instruction) {
  switch (instruction.getOpcode()) {
    case Instruction::FAdd: return Kind::add;
    case Instruction::FSub: return Kind::subtract;
    case Instruction::FMul: return Kind::multiply;
    case Instruction::FDiv: return Kind::divide;
    case Instruction::FNeg: return Kind::negate;
    default: break;
  }
  const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
  const bool is_fused = call != nullptr && (call->getIntrinsicID() == llvm::Intrinsic::fmuladd ||
                                            call->getIntrinsicID() == llvm::Intrinsic::fma);
  return is_fused ? Kind::multiply_add : Kind::other;
}

// Such an integer is still in memory as the nest begins, and so is the same as one that the nest loads again.
bool is_fresh_load(const Instruction& instruction, const llvm::Loop& root) {
  return llvm::isa<llvm::LoadInst>(instruction) && instruction.getType()->isIntegerTy() &&
         instruction.getParent() == root.getLoopPreheader() &&
         std::none_of(instruction.getIterator(), instruction.getParent()->end(),
                      [](const Instruction& later) { return later.mayWriteToMemory(); });
}

bool is_square(const llvm::CallBase& call) {
  using namespace llvm::PatternMatch;
  const llvm::StringRef name = call.getCalledOperand()->getName();
  return (name == "pow" || name == "powf" || name.starts_with("llvm.pow")) && call.arg_size() == 2 &&
         match(call.getArgOperand(1), m_CombineOr(m_SpecificFP(2), m_SpecificInt(2)));
}

void expect_pure(const Instruction& instruction) {
  if (const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction)) {
    if (is_mathematical(*call)) return;
    const llvm::Function* callee = call->getCalledFunction();
    throw NearMiss("it calls {}, which may have side effects",
                   callee != nullptr ? llvm::demangle(callee->getName()) : "a function by its address");
  }
  if (instruction.isVolatile() || instruction.isAtomic())
    throw NearMiss("it has a side effect: a volatile or atomic access");
  if (!llvm::isa<llvm::BinaryOperator, llvm::UnaryOperator, llvm::CastInst, llvm::CmpInst, llvm::SelectInst,
                 llvm::FreezeInst>(instruction))
    throw NearMiss("it holds an instruction that no operator has: {}", instruction.getOpcodeName());
}

}  // namespace

Type type_of(const llvm::Type* type) {
  if (type->isPointerTy() && type->getPointerAddressSpace() == 0) return pointer_type;
  if (type->isFloatTy() || type->isDoubleTy()) return {Type::Kind::real, type->isFloatTy() ? 32 : 64};
  if (type->isIntegerTy() && type->getIntegerBitWidth() <= 64)
    return {Type::Kind::integer, static_cast<int>(type->getIntegerBitWidth())};
  throw NearMiss("it works on a type other than float and double, such as a complex or vector one");
}

bool is_mathematical(const llvm::CallBase& call) {
  const llvm::Function* callee = call.getCalledFunction();
  if (callee == nullptr || !callee->isDeclaration() || call.isStrictFP() || !llvm::isa<llvm::CallInst>(call))
    return false;
  if (call.doesNotAccessMemory() && call.willReturn()) return !call.getType()->isVoidTy();
  static constexpr auto names = std::to_array<llvm::StringRef>(
      {"sqrt", "cbrt", "exp", "exp2", "expm1", "log",  "log2", "log10", "log1p", "pow",
       "sin",  "cos",  "tan", "atan", "atan2", "sinh", "cosh", "tanh",  "erf",   "hypot"});
  const llvm::StringRef name = callee->getName();
  return !call.isNoBuiltin() &&
         llvm::is_contained(names, call.getType()->isFloatTy() ? name.drop_back() : name);
}

bool is_annotation(const Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
  return call != nullptr && call->isAssumeLikeIntrinsic() && call->getType()->isVoidTy();
}

NodeId Values::of(const llvm::Value* value) {
  // How far the arithmetic before a nest is followed, to see that two sizes or addresses are related.
  constexpr int deepest = 12;
  if (const auto known = known_.find(value); known != known_.end()) return known->second;
  Graph& graph = nest_->graph;
  const Type type = type_of(value->getType());
  const llvm::DataLayout& layout = root_->getHeader()->getModule()->getDataLayout();
  // flang writes a type's size as an expression.
  if (const auto* expression = llvm::dyn_cast<llvm::ConstantExpr>(value))
    value = llvm::ConstantFoldConstant(expression, layout);
  if (const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(value))
    return graph.add(integer->getSExtValue(), type);
  if (const auto* real = llvm::dyn_cast<llvm::ConstantFP>(value); real != nullptr && !real->isNaN())
    return graph.number(real->getValueAPF().convertToDouble(), type);

  NodeId node = no_node;
  if (const auto* instruction = llvm::dyn_cast<Instruction>(value);
      instruction != nullptr && depth_ < deepest) {
    ++depth_;
    node = is_fresh_load(*instruction, *root_) ? graph.read(of(instruction->getOperand(0)), type)
                                               : as_polynomial(*instruction);
    --depth_;
  } else if (llvm::isa<llvm::GEPOperator>(value) && llvm::isa<llvm::Constant>(value)) {
    llvm::APInt offset(64, 0);
    const llvm::Value* base = value->stripAndAccumulateConstantOffsets(layout, offset, true);
    if (base != value) node = graph.add(graph.polynomial(of(base)) + offset.getSExtValue(), type);
  }
  return known_[value] =
             node != no_node ? node : graph.add({.kind = Kind::outside, .type = type, .source = value});
}

NodeId Values::compute(const Instruction& instruction) {
  if (const NodeId node = as_polynomial(instruction); node != no_node) return node;
  expect_pure(instruction);

  const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
  if (call != nullptr && is_square(*call)) {
    const NodeId base = of(call->getArgOperand(0));
    return nest_->graph.arithmetic(Kind::multiply, {base, base});
  }
  const auto same = llvm::find_if(*prototypes_, [&](const Instruction* other) {
    return other->isSameOperationAs(&instruction) && other->hasSameSubclassOptionalData(&instruction) &&
           (call == nullptr ||
            llvm::cast<llvm::CallBase>(other)->getCalledOperand() == call->getCalledOperand());
  });
  Node node{.kind = kind_of(instruction), .type = type_of(instruction.getType())};
  node.source = same != prototypes_->end() ? *same : prototypes_->emplace_back(&instruction);
  for (const llvm::Use& operand : call != nullptr ? call->args() : instruction.operands())
    node.operands.push_back(of(operand));
  return nest_->graph.add(node);
}

Polynomial Values::as_signed(const llvm::Value* value) {
  Graph& graph = nest_->graph;
  const NodeId node = of(value);
  if (graph[node].may_wrap)
    llvm::append_range(nest_->conditions, fitting(graph, graph.polynomial(node), graph[node].type, loop));
  return graph.polynomial(node);
}

Polynomial Values::as_unsigned(const llvm::Value* value) {
  Polynomial number = as_signed(value);
  if (!value->getType()->isPointerTy()) require(Condition::Kind::not_negative, nest_->graph.add(number));
  return number;
}

Polynomial Values::difference(const llvm::ICmpInst& comparison) {
  const auto side = [&](unsigned i) {
    return comparison.isUnsigned() ? as_unsigned(comparison.getOperand(i))
                                   : as_signed(comparison.getOperand(i));
  };
  const Polynomial left = side(0);
  return left - side(1);
}

NodeId Values::unclamped(const llvm::SelectInst& select) {
  using namespace llvm::PatternMatch;
  const llvm::Value* size = nullptr;
  if (!select.getType()->isIntegerTy(64) || !match(&select, m_c_SMax(m_Value(size), m_Zero())))
    return no_node;
  return nest_->graph.add(as_unsigned(size));
}

NodeId Values::as_polynomial(const Instruction& instruction) {
  const auto is_index = [](const llvm::Type* type) {
    return type->isPointerTy() || type->isIntegerTy(16) || type->isIntegerTy(32) || type->isIntegerTy(64);
  };
  if (!is_index(instruction.getType()) || instruction.getNumOperands() == 0) return no_node;
  if (const auto* select = llvm::dyn_cast<llvm::SelectInst>(&instruction)) return unclamped(*select);
  const llvm::Value* first = instruction.getOperand(0);
  if (!is_index(first->getType())) return no_node;

  Graph& graph = nest_->graph;
  const Type type = type_of(instruction.getType());
  switch (instruction.getOpcode()) {
    case Instruction::GetElementPtr: return element_address(instruction);
    case Instruction::SExt: return graph.add(as_signed(first), type);
    case Instruction::ZExt: return graph.add(as_unsigned(first), type);
    case Instruction::Trunc:
    case Instruction::PtrToInt: return graph.add(graph.polynomial(of(first)), type, true);
    default: return instruction.isBinaryOp() ? binary(instruction) : no_node;
  }
}

NodeId Values::binary(const Instruction& instruction) {
  Graph& graph = nest_->graph;
  const Type type = type_of(instruction.getType());
  const unsigned opcode = instruction.getOpcode();
  const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(instruction.getOperand(1));
  if (opcode == Instruction::SDiv && constant != nullptr && type.bits == 64) {
    const auto quotient = as_signed(instruction.getOperand(0)).divided_by(constant->getSExtValue());
    return quotient ? graph.add(*quotient, type) : no_node;
  }
  if (opcode == Instruction::AShr && constant != nullptr && type.bits == 64 && constant->getValue().ult(5))
    return in_elements(graph.polynomial(of(instruction.getOperand(0))),
                       int64_t{1} << constant->getZExtValue());
  const bool is_scaling = opcode == Instruction::Shl && constant != nullptr && constant->getValue().ult(15);
  if (opcode != Instruction::Add && opcode != Instruction::Sub && opcode != Instruction::Mul && !is_scaling)
    return no_node;

  const NodeId left = of(instruction.getOperand(0)), right = of(instruction.getOperand(1));
  const Polynomial a = graph.polynomial(left), b = graph.polynomial(right);
  const Polynomial value = opcode == Instruction::Add   ? a + b
                           : opcode == Instruction::Sub ? a - b
                           : is_scaling                 ? a * (int64_t{1} << constant->getZExtValue())
                                                        : a * b;
  return graph.add(value, type,
                   !instruction.hasNoSignedWrap() || graph[left].may_wrap || graph[right].may_wrap);
}

// At -O3, flang shifts the product of an index and a descriptor's stride in bytes.
NodeId Values::in_elements(const Polynomial& bytes, int64_t size) {
  Graph& graph = nest_->graph;
  for (const NodeId stride : bytes.atoms()) {
    if (graph.loops(bytes) == 0 || graph.loops(stride) != 0 || bytes.without(stride) != 0) continue;
    const std::vector operands{graph.add(Polynomial::atom(stride)), graph.add(Polynomial(size))};
    const Polynomial elements = Polynomial::atom(graph.add({Kind::quotient, {}, operands}));
    require(Condition::Kind::zero, graph.add(Polynomial::atom(stride) - elements * size));
    return graph.add(elements * bytes.factor_of(stride));
  }
  return no_node;
}

NodeId Values::element_address(const Instruction& instruction) {
  const llvm::DataLayout& layout = instruction.getModule()->getDataLayout();
  Polynomial address = nest_->graph.polynomial(of(instruction.getOperand(0)));
  for (auto step = llvm::gep_type_begin(instruction); step != llvm::gep_type_end(instruction); ++step) {
    if (llvm::StructType* record = step.getStructTypeOrNull()) {
      const auto field = llvm::cast<llvm::ConstantInt>(step.getOperand())->getZExtValue();
      address = address + static_cast<int64_t>(layout.getStructLayout(record)->getElementOffset(field));
    } else {
      const llvm::TypeSize stride = step.getSequentialElementStride(layout);
      if (stride.isScalable()) return no_node;
      address = address + as_signed(step.getOperand()) * static_cast<int64_t>(stride.getFixedValue());
    }
  }
  return nest_->graph.add(address, pointer_type);
}

}  // namespace shunt::plugin::loops
