#include "tools/plugin/loops/read/walk.hpp"

#include <llvm/IR/PatternMatch.h>

#include "tools/plugin/loops/model/near_miss.hpp"
#include "tools/plugin/loops/read/effects.hpp"
#include "tools/plugin/loops/read/evolution.hpp"
#include "tools/plugin/loops/read/exits.hpp"

namespace shunt::plugin::loops {
namespace {

using Kind = Node::Kind;
using Need = Condition::Kind;
using llvm::BasicBlock;
using Predicate = llvm::CmpInst::Predicate;

constexpr int most_forks = 12;

// One loop, as it is being read.
struct Visit {
  const llvm::Loop& source;
  llvm::Loop::Edge exit;
  LoopTrace trace{};
  // The recurrences are those of these phis, and then those of these cells.
  std::vector<const llvm::PHINode*> integers{};
  std::vector<size_t> cells{};
  std::vector<std::pair<const llvm::PHINode*, NodeId>> accumulators{};
  size_t limits_at_start = 0, work_at_start = 0, work_at_test = 0;
  bool has_ended = false;
};

// Not negative where an ordered comparison holds.
Polynomial margin(Predicate predicate, const Polynomial& difference) {
  const bool wants_more = llvm::ICmpInst::isGT(predicate) || llvm::ICmpInst::isGE(predicate);
  return (wants_more ? difference : 0 - difference) - (llvm::CmpInst::isStrictPredicate(predicate) ? 1 : 0);
}

bool goes_into_root(const llvm::Value& value, int steps = 4) {
  return steps > 0 && llvm::any_of(value.users(), [&](const llvm::User* user) {
           if (const auto* call = llvm::dyn_cast<llvm::CallBase>(user))
             return call->getCalledOperand()->getName().contains("sqrt");
           return llvm::isa<llvm::PHINode, llvm::FPExtInst>(user) && goes_into_root(*user, steps - 1);
         });
}

class Walk {
 public:
  Walk(Nest& nest, const llvm::Loop& root, Choices& choices)
      : nest_(nest),
        graph_(nest.graph),
        root_(root),
        cells_(root),
        choices_(choices),
        start_{Values(nest, root, prototypes_), {}},
        effects_(nest, cells_, start_) {}

  void run(const llvm::TargetLibraryInfo& library) {
    Path path = start_;
    for (const llvm::PHINode& phi : read_loop(root_, path)->phis()) {
      nest_.results.push_back(path.values.of(&phi));
      nest_.takes_root |= goes_into_root(phi);
    }
    effects_.keep_cells(path);
    nest_.integers_are_apart = cells_.are_apart(library);
  }

 private:
  size_t work() const { return nest_.statements.size() + nest_.loops.size(); }

  // Leaves `path` as it is after the phis of the block that this returns.
  const BasicBlock* read_loop(const llvm::Loop& source, Path& path) {
    if (!source.isLoopSimplifyForm()) throw NearMiss("its jumps are too tangled");
    Visit visit{source, ordinary_exit(source)};
    visit.trace.loop = effects_.add_loop(source, path);

    Path inside = begin_iteration(visit, path);
    visit.trace.conditions_at_start = std::ssize(nest_.conditions);
    visit.limits_at_start = path.limits.size();
    visit.work_at_start = work();
    walk(visit, source.getHeader()->getFirstNonPHI(), std::move(inside));
    if (visit.trace.tests.empty()) throw NearMiss("it has an early exit");
    solve(nest_, visit.trace);

    auto value = visit.trace.at_exit.begin();
    for (const llvm::PHINode& phi : visit.exit.second->phis()) {
      const bool is_sum = graph_[*value].kind == Kind::accumulator;
      path.values.set(&phi, is_sum ? effects_.read_now(*value, type_of(phi.getType()), path) : *value);
      ++value;
    }
    for (const size_t cell : visit.cells) path.cells[cell] = *value++;
    return visit.exit.second;
  }

  Path begin_iteration(Visit& visit, Path& before) {
    const int loop = visit.trace.loop;
    const auto carry = [&](NodeId first) {
      const auto number = static_cast<int>(visit.trace.recurrences.size());
      const NodeId carried =
          graph_.add({.kind = Kind::carried, .type = graph_[first].type, .loop = loop, .position = number});
      visit.trace.recurrences.push_back({carried, first});
      return carried;
    };
    Path inside = before;
    inside.values.loop = loop;
    for (const llvm::PHINode& phi : visit.source.getHeader()->phis()) {
      const NodeId first = before.values.of(phi.getIncomingValueForBlock(visit.source.getLoopPreheader()));
      if (graph_[first].type.is_real()) {
        const NodeId address =
            graph_.add({.kind = Kind::accumulator, .type = pointer_type, .source = &phi, .loop = loop});
        effects_.assign(address, first, before, phi);
        visit.accumulators.emplace_back(&phi, address);
      } else {
        visit.integers.push_back(&phi);
        inside.values.set(&phi, carry(first));
      }
    }
    for (const auto& [phi, address] : visit.accumulators)
      inside.values.set(phi, effects_.read_now(address, type_of(phi->getType()), inside));
    for (size_t cell = 0; cell < before.cells.size(); ++cell) {
      if (!cells_.is_changed_in(cell, visit.source)) continue;
      visit.cells.push_back(cell);
      inside.cells[cell] = carry(before.cells[cell]);
    }
    return inside;
  }

  void end_iteration(Visit& visit, const BasicBlock* latch, Path& path) {
    if (!visit.trace.tests_first && work() != visit.work_at_test) throw NearMiss("it has an early exit");
    std::vector<NodeId> next;
    next.reserve(visit.trace.recurrences.size());
    for (const llvm::PHINode* phi : visit.integers)
      next.push_back(path.values.of(phi->getIncomingValueForBlock(latch)));
    for (const size_t cell : visit.cells) next.push_back(path.cells[cell]);
    for (size_t i = 0; i < next.size(); ++i) {
      NodeId& known = visit.trace.recurrences[i].next;
      known = !visit.has_ended || known == next[i] ? next[i] : no_node;
    }
    visit.has_ended = true;
    for (const auto& [phi, address] : visit.accumulators) {
      const llvm::Value* sum = phi->getIncomingValueForBlock(latch);
      const auto* source = llvm::dyn_cast<llvm::Instruction>(sum);
      effects_.assign(address, path.values.of(sum), path, source != nullptr ? *source : *phi);
    }
  }

  void add_exit_tests(Visit& visit, const llvm::Value* condition, bool stays_if, Path& path) {
    using namespace llvm::PatternMatch;
    const llvm::Value *first = nullptr, *second = nullptr;
    if (match(condition, m_Not(m_Value(first)))) return add_exit_tests(visit, first, !stays_if, path);
    if (stays_if ? match(condition, m_LogicalAnd(m_Value(first), m_Value(second)))
                 : match(condition, m_LogicalOr(m_Value(first), m_Value(second)))) {
      add_exit_tests(visit, first, stays_if, path);
      return add_exit_tests(visit, second, stays_if, path);
    }
    const auto* comparison = llvm::dyn_cast<llvm::ICmpInst>(condition);
    if (comparison == nullptr || graph_.reads_reals(path.values.of(condition)))
      throw NearMiss("it has an early exit, which depends on the data");
    const Predicate stays = stays_if ? comparison->getPredicate() : comparison->getInversePredicate();
    if (stays == Predicate::ICMP_EQ)
      throw NearMiss("the number of iterations is not known when the loop begins");
    const Polynomial difference = path.values.difference(*comparison);
    const bool is_ordered = stays != Predicate::ICMP_NE;
    visit.trace.tests.push_back(
        {graph_.add(is_ordered ? margin(stays, difference) + 1 : difference), is_ordered});
  }

  // A real that the loop carries leaves as its accumulator's address.
  NodeId at_exit(const Visit& visit, const llvm::Value* value, Path& path) {
    for (const auto& [phi, address] : visit.accumulators) {
      if (value ==
          (visit.trace.tests_first ? phi : phi->getIncomingValueForBlock(visit.source.getLoopLatch())))
        return address;
    }
    const NodeId node = path.values.of(value);
    if (graph_.reads_reals(node)) throw NearMiss("a value of its last iteration is used after it");
    return node;
  }

  void note_exit(Visit& visit, const llvm::BranchInst& branch, bool stays_if, Path& path) {
    LoopTrace& trace = visit.trace;
    if (path.limits.size() != visit.limits_at_start) throw NearMiss("it has an early exit");
    add_exit_tests(visit, branch.getCondition(), stays_if, path);
    trace.conditions_at_test = std::ssize(nest_.conditions);
    visit.work_at_test = work();
    trace.tests_first = work() == visit.work_at_start && !visit.source.isLoopLatch(branch.getParent());
    for (const auto& [phi, address] : visit.accumulators) {
      const auto* next =
          llvm::dyn_cast<llvm::Instruction>(phi->getIncomingValueForBlock(visit.source.getLoopLatch()));
      if (!trace.tests_first && next != nullptr && visit.source.contains(next) && !path.values.has(next))
        throw NearMiss("it has an early exit");
    }
    for (const llvm::PHINode& phi : visit.exit.second->phis())
      trace.at_exit.push_back(at_exit(visit, phi.getIncomingValueForBlock(branch.getParent()), path));
    for (const size_t cell : visit.cells) trace.at_exit.push_back(path.cells[cell]);
  }

  // For a check, such as that of an index, whose failure ends the program.
  void require(const llvm::Value* condition, bool side, Path& path) {
    using namespace llvm::PatternMatch;
    const NodeId node = path.values.of(condition);
    if (graph_.loops(node) == 0) return path.values.require(side ? Need::holds : Need::fails, node);
    const llvm::Value *first = nullptr, *second = nullptr;
    if (side ? match(condition, m_LogicalAnd(m_Value(first), m_Value(second)))
             : match(condition, m_LogicalOr(m_Value(first), m_Value(second)))) {
      require(first, side, path);
      return require(second, side, path);
    }
    const auto* comparison = llvm::dyn_cast<llvm::ICmpInst>(condition);
    if (comparison == nullptr || comparison->isEquality())
      throw NearMiss("it has an early exit, which depends on the data");
    const Predicate holds = side ? comparison->getPredicate() : comparison->getInversePredicate();
    path.values.require(Need::not_negative, graph_.add(margin(holds, path.values.difference(*comparison))));
  }

  bool assume(NodeId condition, Path& path) {
    if (const auto constant = graph_.polynomial(condition).constant()) return *constant != 0;
    for (const Condition& known : nest_.conditions) {
      if (known.value == condition) return known.kind == Need::holds;
    }
    const bool side = choices_.take();
    path.values.require(side ? Need::holds : Need::fails, condition);
    return side;
  }

  // Calls `go_on` with the condition's value, for each part of the domain.
  void decide(const llvm::Value* condition, Path& path, llvm::function_ref<void(bool, Path&)> go_on) {
    const NodeId node = path.values.of(condition);
    if (graph_.loops(node) == 0) return go_on(assume(node, path), path);
    const auto* comparison = llvm::dyn_cast<llvm::ICmpInst>(condition);
    if (comparison == nullptr || graph_.reads_reals(node))
      throw NearMiss("it has a branch that depends on the data");
    if (++forks_ > most_forks) throw NearMiss("it has too many branches");

    const Polynomial difference = path.values.difference(*comparison);
    const auto fork = [&](bool side, std::initializer_list<Polynomial> limits) {
      Path part = path;
      for (const Polynomial& limit : limits) part.limits.push_back(graph_.add(limit));
      go_on(side, part);
    };
    if (comparison->isEquality()) {
      const bool if_equal = comparison->getPredicate() == Predicate::ICMP_EQ;
      fork(!if_equal, {-1 - difference});
      fork(if_equal, {difference, 0 - difference});
      fork(!if_equal, {difference - 1});
    } else {
      const Polynomial limit = margin(comparison->getPredicate(), difference);
      fork(true, {limit});
      fork(false, {-1 - limit});
    }
  }

  // Others, such as the maximum of two reals, are just computed.
  bool divides_paths(const llvm::SelectInst& select, Path& path) {
    const NodeId condition = path.values.of(select.getCondition());
    if (select.getType()->isIntegerTy(1)) return false;
    if (graph_.loops(condition) != 0) return !graph_.reads_reals(condition);
    return llvm::any_of(select.operands(),
                        [&](const llvm::Value* arm) { return graph_.loops(path.values.of(arm)) != 0; });
  }

  void jump(Visit& visit, const BasicBlock* from, const BasicBlock* to, Path& path) {
    if (to == visit.source.getHeader()) return end_iteration(visit, from, path);
    if (++jumps_ > 1000) throw NearMiss("its jumps are too tangled");
    const auto inner =
        llvm::find_if(visit.source, [&](const llvm::Loop* loop) { return loop->getHeader() == to; });
    if (inner != visit.source.end()) {
      to = read_loop(**inner, path);
      if (!visit.source.contains(to)) throw NearMiss("it has an early exit");
    } else {
      for (const llvm::PHINode& phi : to->phis())
        path.values.set(&phi, path.values.of(phi.getIncomingValueForBlock(from)));
    }
    walk(visit, to->getFirstNonPHI(), std::move(path));
  }

  void branch(Visit& visit, const llvm::BranchInst& branch, Path& path) {
    const auto take = [&](bool side, Path& part) {
      jump(visit, branch.getParent(), branch.getSuccessor(side ? 0 : 1), part);
    };
    if (branch.isUnconditional()) return take(true, path);
    const bool stays_if = visit.source.contains(branch.getSuccessor(0));
    if (stays_if && visit.source.contains(branch.getSuccessor(1))) {
      const NodeId condition = path.values.of(branch.getCondition());
      for (const bool side : {true, false}) {
        if (graph_.loops(condition) != 0 && graph_.reads_reals(condition) &&
            effects_.store_if(branch, side, path))
          return take(!side, path);
      }
      return decide(branch.getCondition(), path, take);
    }
    if (branch.getParent() == visit.exit.first) {
      note_exit(visit, branch, stays_if, path);
    } else {
      require(branch.getCondition(), stays_if, path);
    }
    take(stays_if, path);
  }

  // From `at` to the end of the iteration, on every path.
  void walk(Visit& visit, const llvm::Instruction* at, Path path) {
    for (;; at = at->getNextNode()) {
      if (const auto* end = llvm::dyn_cast<llvm::BranchInst>(at)) return branch(visit, *end, path);
      if (is_annotation(*at)) continue;
      const bool is_plain = !at->isVolatile() && !at->isAtomic();
      const auto* select = llvm::dyn_cast<llvm::SelectInst>(at);
      if (is_plain && llvm::isa<llvm::LoadInst>(at)) {
        effects_.load(*llvm::cast<llvm::LoadInst>(at), path);
      } else if (is_plain && llvm::isa<llvm::StoreInst>(at)) {
        effects_.store(*llvm::cast<llvm::StoreInst>(at), path);
      } else if (is_plain && llvm::isa<llvm::MemIntrinsic>(at)) {
        effects_.fill(*llvm::cast<llvm::MemIntrinsic>(at), path);
      } else if (select != nullptr && path.values.unclamped(*select) == no_node &&
                 divides_paths(*select, path)) {
        return decide(select->getCondition(), path, [&](bool side, Path& part) {
          part.values.set(select, part.values.of(side ? select->getTrueValue() : select->getFalseValue()));
          walk(visit, select->getNextNode(), std::move(part));
        });
      } else {
        path.values.set(at, path.values.compute(*at));
      }
    }
  }

  Nest& nest_;
  Graph& graph_;
  const llvm::Loop& root_;
  Cells cells_;
  Choices& choices_;
  std::vector<const llvm::Instruction*> prototypes_;
  Path start_;
  Effects effects_;
  int jumps_ = 0, forks_ = 0;
};

}  // namespace

void read_nest(Nest& nest, const llvm::Loop& root, const llvm::TargetLibraryInfo& library, Choices& choices) {
  Walk(nest, root, choices).run(library);
}

}  // namespace shunt::plugin::loops
