// Polynomials with integer coefficients, for addresses, sizes and bounds. Their atoms are nodes of a Graph.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <vector>

namespace shunt::plugin::loops {

using NodeId = int;
inline constexpr NodeId no_node = 0;

class Polynomial {
 public:
  struct Monomial {
    std::array<NodeId, 4> atoms{};  // falling, so that no_node fills the end
    int64_t coefficient = 1;
    auto operator<=>(const Monomial&) const = default;
  };

  Polynomial(int64_t constant = 0);
  static Polynomial atom(NodeId node);

  // These throw a NearMiss if a coefficient overflows, or a monomial has more than four atoms.
  friend Polynomial operator+(const Polynomial& a, const Polynomial& b);
  friend Polynomial operator-(const Polynomial& a, const Polynomial& b) { return a + b * -1; }
  friend Polynomial operator*(const Polynomial& a, const Polynomial& b);
  auto operator<=>(const Polynomial&) const = default;

  const std::vector<Monomial>& monomials() const { return monomials_; }
  std::vector<NodeId> atoms() const;
  std::optional<int64_t> constant() const;
  int64_t constant_part() const;

  // The polynomial is factor_of(node) * node + without(node).
  Polynomial factor_of(NodeId node) const;
  Polynomial without(NodeId node) const;

  Polynomial negative_part() const;

  // Empty unless `divisor` is one monomial, and leaves no remainder.
  std::optional<Polynomial> divided_by(const Polynomial& divisor) const;

  // Its sign, if all atoms are large and positive.
  int likely_sign() const;

 private:
  explicit Polynomial(std::vector<Monomial> monomials);

  std::vector<Monomial> monomials_;  // sorted, with no two alike and none that is 0
};

}  // namespace shunt::plugin::loops
