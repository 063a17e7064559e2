// Finds an operator's formulas among a nest's statements.
#pragma once

#include "tools/plugin/loops/analyse/dependence.hpp"
#include "tools/plugin/loops/analyse/terms.hpp"
#include "tools/plugin/loops/match/library.hpp"

namespace shunt::plugin::loops {

struct View {
  struct Dimension {
    Polynomial stride, extent;
    bool operator==(const Dimension&) const = default;
  };

  Type type;
  Polynomial base;
  std::vector<Dimension> dimensions{};
  bool operator==(const View&) const = default;
};

using StatementSet = uint64_t;
inline constexpr size_t most_statements_in_set = 64;
constexpr StatementSet only(size_t statement) { return StatementSet{1} << statement; }

struct Match {
  const Operator* entry;
  bool is_upper;
  StatementSet statements = 0;
  size_t deepest = 0;  // the statement that does most of the work
  std::map<char, View> operands{};
  std::map<char, size_t> arrays{};     // the operands'
  std::map<char, Polynomial> sizes{};  // by index
  std::vector<Polynomial> zeros{};     // differences of sizes, for the guard to check
  std::optional<Term> alpha{};
  Term beta{};
  bool has_scaling = false, overwrites = false;
  std::optional<View> starts{}, columns{};
};

class Matcher {
 public:
  Matcher(Nest& nest, const Layout& layout, Dependences& dependences);

  // The first match among the `free` statements that is `acceptable`.
  std::optional<Match> find(const Operator& entry, StatementSet free,
                            const std::function<bool(const Match&)>& acceptable);

  // The same with `statement` as its scaling, if that is of exactly its output.
  std::optional<Match> with_scaling(const Match& match, size_t statement);

 private:
  struct Binding;
  using Next = std::function<bool(const Match&, const std::vector<NodeId>& factors)>;

  bool fit(const Match& so_far, const Formula& formula, size_t statement, const Next& next);
  bool fit_domain(Match& match, const Formula& formula, size_t statement, Binding& binding);
  bool fit_operand(Match& match, const Formula::Operand& operand, NodeId read, const Binding& binding);
  bool fit_rows(Match& match, const Binding& binding, NodeId by_column);
  bool is_in_order(const Operator& entry, const std::vector<size_t>& statements,
                   const std::vector<std::vector<NodeId>>& factors);

  Nest& nest_;
  const Layout& layout_;
  Dependences& dependences_;
  std::vector<std::vector<Term>> terms_;  // of each statement
};

}  // namespace shunt::plugin::loops
