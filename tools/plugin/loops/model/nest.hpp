// What a loop nest computes: assignments to reals, each over a domain, and the conditions under which that is
// so.
#pragma once

#include "tools/plugin/loops/model/graph.hpp"

namespace llvm {
class Instruction;
class Loop;
}  // namespace llvm

namespace shunt::plugin::loops {

// The most loops in one another that are read as a nest.
inline constexpr int deepest_nest = 3;

struct Loop {
  const llvm::Loop* source;
  int parent;
  // As read, it counts the iterations from 0. Once coordinates are chosen, it is an index from `lower` up to
  // `upper`, or down from there, and lies below `extent` in any iteration of the outer loops.
  NodeId counter;
  NodeId count = no_node;
  Polynomial lower{}, upper{}, extent{};
  bool descends = false;
  // For a loop over a compressed row, the read of the row's start. Its extent is then all rows' entries.
  NodeId row_start = no_node;
};

struct Statement {
  int loop;                    // the innermost
  std::vector<NodeId> limits;  // it runs where none of these is negative
  NodeId target;               // as a read
  NodeId value;
  const llvm::Instruction* source;
  bool adds = false;  // the value is added to the target
};

struct Condition {
  enum class Kind : uint8_t { not_negative, zero, holds, fails, has_iterations, same_throughout };
  Kind kind;
  NodeId value;  // none for has_iterations
  int loop;      // it must be met in every iteration of this one

  auto operator<=>(const Condition&) const = default;
};

// A scalar in memory that the nest changes, such as a counter at file scope. It gets only its last value.
struct Cell {
  NodeId place;  // as a read
  NodeId last;
};

struct Storage {
  NodeId address;
  Polynomial bytes;
};

struct Nest {
  Graph graph;
  std::vector<Loop> loops;            // each after its parent
  std::vector<Statement> statements;  // in the order of the source
  // In the order of the source too, so that nothing is read for one unless the nest itself would read it.
  std::vector<Condition> conditions;
  std::vector<NodeId> results;  // for the phis of the exit block
  std::vector<Cell> cells;
  std::vector<Storage> storage;
  bool integers_are_apart = false;  // no store can reach an integer or pointer, other than to its own cell
  bool takes_root = false;          // a result goes on into a square root

  // From the outermost to `loop`.
  std::vector<int> loops_around(int loop) const;
  Polynomial index(int loop) const { return Polynomial::atom(loops[loop].counter); }

  // Every node that is held above, but for storage.
  std::vector<NodeId*> roots();
  void replace(NodeId part, NodeId by);
};

}  // namespace shunt::plugin::loops
