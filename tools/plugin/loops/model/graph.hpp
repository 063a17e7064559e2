// The values of a nest, as a graph of nodes that never change. Equal nodes have the same id.
#pragma once

#include <deque>
#include <functional>
#include <map>

#include "tools/plugin/loops/model/polynomial.hpp"

namespace llvm {
class Value;
}

namespace shunt::plugin::loops {

inline constexpr int no_loop = -1;

struct Type {
  enum class Kind : uint8_t { integer, pointer, real };
  Kind kind = Kind::integer;
  int bits = 64;

  int bytes() const { return (bits + 7) / 8; }
  bool is_real() const { return kind == Kind::real; }
  bool is_pointer() const { return kind == Kind::pointer; }
  auto operator<=>(const Type&) const = default;
};

inline constexpr Type pointer_type{Type::Kind::pointer};

// As an atom of a polynomial, an integer stands for its signed value.
struct Node {
  enum class Kind : uint8_t {
    outside,      // `source`, which is known before the nest
    number,       // a real constant
    counter,      // of `loop`
    carried,      // what an integer holds as an iteration of `loop` begins, until that is solved
    accumulator,  // the address of a real that `loop` carries, until it has storage
    storage,      // memory of the plugin's own
    row_origin,   // The pointer at byte x of the table operands[0] is taken to be row_origin + x * row_pitch.
    row_pitch,    //   Neither is ever computed.
    polynomial,
    quotient,
    minimum,
    read,  // from the address operands[0]
    add,
    subtract,
    multiply,
    divide,
    negate,
    multiply_add,
    select,
    other,  // what the instruction `source` does
  };

  Kind kind = Kind::polynomial;
  Type type{};
  std::vector<NodeId> operands{};
  Polynomial polynomial{};
  bool may_wrap = false;  // the polynomial is known to give only the type's low bits
  const llvm::Value* source = nullptr;
  int64_t number_bits = 0;  // of a double
  // A real is read in `loop`, before the statement `position`, until the reads have been moved to their uses.
  int loop = no_loop, position = 0;

  auto operator<=>(const Node&) const = default;
};

class Graph {
 public:
  // The first entry only keeps no_node from being an id.
  Graph() : entries_(1) {}

  NodeId add(const Node& node);
  NodeId add(const Polynomial& value, Type type = {}, bool may_wrap = false);
  NodeId number(double value, Type type);
  NodeId read(NodeId address, Type type) { return add({Node::Kind::read, type, {address}}); }
  NodeId arithmetic(Node::Kind kind, const std::vector<NodeId>& operands);
  Polynomial minimum(const Polynomial& a, const Polynomial& b);
  Polynomial maximum(const Polynomial& a, const Polynomial& b) { return 0 - minimum(0 - a, 0 - b); }

  const Node& operator[](NodeId id) const { return entries_[id].node; }
  Polynomial polynomial(NodeId id) const;
  Polynomial address(NodeId read) const { return polynomial((*this)[read].operands[0]); }
  std::optional<double> number(NodeId id) const;

  // Its atoms that are pointers.
  std::vector<NodeId> pointers(const Polynomial& address) const;

  // The loops whose iterations can change it, as bits.
  uint32_t loops(NodeId id) const { return entries_[id].loops; }
  uint32_t loops(const Polynomial& value) const;
  bool reads_reals(NodeId id) const { return entries_[id].reads_reals; }

  // Those of a kind among the node and all that it is made of, each once.
  std::vector<NodeId> find(Node::Kind kind, NodeId root) const;
  bool mentions(NodeId root, NodeId part) const;

  // Rebuilds from the leaves up. `change` gets each node with its parts changed, and returns what stands for
  // it.
  using Change = std::function<NodeId(NodeId)>;
  NodeId rewrite(NodeId root, const Change& change);
  NodeId replace(NodeId root, NodeId part, NodeId by);
  Polynomial replace(const Polynomial& value, NodeId atom, const Polynomial& by);

  std::vector<NodeId> parts(NodeId id) const;

 private:
  struct Entry {
    Node node;
    uint32_t loops = 0;
    bool reads_reals = false;
  };

  NodeId rewrite(NodeId root, const Change& change, std::map<NodeId, NodeId>& done);

  std::deque<Entry> entries_;
  std::map<std::reference_wrapper<const Node>, NodeId, std::less<Node>> ids_;
};

}  // namespace shunt::plugin::loops
