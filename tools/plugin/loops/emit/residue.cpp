#include "tools/plugin/loops/emit/residue.hpp"

#include <span>

namespace shunt::plugin::loops {
namespace {

// These loops do a small part of the work, and unrolling them would only slow the compiler.
llvm::MDNode* without_unrolling(llvm::LLVMContext& context) {
  llvm::MDNode* hints = llvm::MDNode::getDistinct(
      context,
      {nullptr, llvm::MDNode::get(context, llvm::MDString::get(context, "llvm.loop.unroll.disable"))});
  hints->replaceOperandWith(0, hints);
  return hints;
}

void emit_loop(Code& code, const Loop& loop, llvm::function_ref<void()> emit_body) {
  llvm::IRBuilder<>& builder = code.builder;
  const Code::Known outside = code.known;
  llvm::Value* first = code.integer(loop.descends ? loop.upper - 1 : loop.lower);
  llvm::Value* limit = code.integer(loop.descends ? loop.lower - 1 : loop.upper);
  llvm::BasicBlock *before = builder.GetInsertBlock(), *head = code.new_block("shunt.loop");
  llvm::BasicBlock *body = code.new_block("shunt.body"), *after = code.new_block("shunt.after");
  builder.CreateBr(head);
  builder.SetInsertPoint(head);
  llvm::PHINode* index = builder.CreatePHI(builder.getInt64Ty(), 2);
  index->addIncoming(first, before);
  builder.CreateCondBr(
      loop.descends ? builder.CreateICmpSGT(index, limit) : builder.CreateICmpSLT(index, limit), body, after);

  builder.SetInsertPoint(body);
  code.known.values[loop.counter] = index;
  emit_body();
  index->addIncoming(builder.CreateNSWAdd(index, builder.getInt64(loop.descends ? -1 : 1)),
                     builder.GetInsertBlock());
  builder.CreateBr(head)->setMetadata(llvm::LLVMContext::MD_loop, without_unrolling(builder.getContext()));
  builder.SetInsertPoint(after);
  code.known = outside;
}

class Residue {
 public:
  Residue(Code& code, const Recognition& found)
      : code_(code), builder_(code.builder), found_(found), nest_(found.nest) {}

  void compute_stable_parts(NodeId id) {
    const Node::Kind kind = nest_.graph[id].kind;
    if (!seen_.insert(id).second || kind == Node::Kind::row_origin || kind == Node::Kind::row_pitch) return;
    if (kind != Node::Kind::polynomial && found_.layout->is_stable(id))
      return static_cast<void>(code_.value(id));
    for (const NodeId part : nest_.graph.parts(id)) compute_stable_parts(part);
  }

  // All of `statements` are inside the same `depth` loops.
  void emit(std::span<const Statement*> statements, size_t depth) {
    const auto next_loop = [&](const Statement* statement) {
      const std::vector<int> loops = nest_.loops_around(statement->loop);
      return depth < loops.size() ? loops[depth] : no_loop;
    };
    while (!statements.empty()) {
      const int loop = next_loop(statements[0]);
      size_t count = 1;
      while (loop != no_loop && count < statements.size() && next_loop(statements[count]) == loop) ++count;
      loop != no_loop ? emit_loop(code_, nest_.loops[loop], [&] { emit(statements.first(count), depth + 1); })
                      : emit_statement(*statements[0]);
      statements = statements.subspan(count);
    }
  }

 private:
  void emit_statement(const Statement& statement) {
    const Code::Known before = code_.known;
    llvm::BasicBlock* after = statement.limits.empty() ? nullptr : code_.new_block("shunt.after");
    for (const NodeId limit : statement.limits) {
      llvm::BasicBlock* inside = code_.new_block("shunt.triangle");
      builder_.CreateCondBr(builder_.CreateIsNotNeg(code_.value(limit)), inside, after);
      builder_.SetInsertPoint(inside);
    }
    llvm::Value* value = code_.value(statement.value);
    if (statement.adds) value = builder_.CreateFAdd(code_.value(statement.target), value);
    builder_.CreateAlignedStore(value, code_.value(nest_.graph[statement.target].operands[0]),
                                llvm::Align(1));
    code_.known = before;
    if (after == nullptr) return;
    builder_.CreateBr(after);
    builder_.SetInsertPoint(after);
  }

  Code& code_;
  llvm::IRBuilder<>& builder_;
  const Recognition& found_;
  const Nest& nest_;
  std::set<NodeId> seen_;
};

}  // namespace

void emit_residue(Code& code, const Recognition& found, StatementSet statements) {
  Residue residue(code, found);
  std::vector<const Statement*> chosen;
  for (size_t i = 0; i < found.nest.statements.size(); ++i) {
    if ((statements & only(i)) == 0) continue;
    const Statement& statement = *chosen.emplace_back(&found.nest.statements[i]);
    for (const NodeId root : {statement.target, statement.value}) residue.compute_stable_parts(root);
  }
  residue.emit(chosen, 0);
}

void require_same_throughout(Code& code, Nest& nest, const Condition& condition) {
  const Loop& rows = nest.loops[condition.loop];
  llvm::Value* first =
      code.value(nest.graph.replace(condition.value, rows.counter, nest.graph.add(Polynomial(0))));
  code.test_requirements();
  emit_loop(code, rows, [&] {
    code.require(code.builder.CreateICmpEQ(code.value(condition.value), first));
    code.test_requirements();
  });
}

}  // namespace shunt::plugin::loops
