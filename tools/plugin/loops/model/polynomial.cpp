#include "tools/plugin/loops/model/polynomial.hpp"

#include <algorithm>
#include <functional>

#include "tools/plugin/loops/model/near_miss.hpp"

namespace shunt::plugin::loops {
namespace {

using Monomial = Polynomial::Monomial;

void expect_room(bool has_room) {
  if (!has_room) throw NearMiss("its index arithmetic is too involved");
}

int degree(const Monomial& monomial) {
  return static_cast<int>(std::ranges::find(monomial.atoms, no_node) - monomial.atoms.begin());
}

bool remove_atom(Monomial& monomial, NodeId node) {
  auto* found = std::ranges::find(monomial.atoms, node);
  if (found == monomial.atoms.end()) return false;
  *found = no_node;
  std::ranges::sort(monomial.atoms, std::greater{});
  return true;
}

}  // namespace

Polynomial::Polynomial(int64_t constant) {
  if (constant != 0) monomials_.push_back({{}, constant});
}

Polynomial::Polynomial(std::vector<Monomial> monomials) {
  std::ranges::sort(monomials);
  for (const Monomial& monomial : monomials) {
    if (monomials_.empty() || monomials_.back().atoms != monomial.atoms) {
      monomials_.push_back(monomial);
    } else {
      int64_t& sum = monomials_.back().coefficient;
      expect_room(!__builtin_add_overflow(sum, monomial.coefficient, &sum));
    }
  }
  std::erase_if(monomials_, [](const Monomial& monomial) { return monomial.coefficient == 0; });
  expect_room(monomials_.size() <= 64);
}

Polynomial Polynomial::atom(NodeId node) { return Polynomial(std::vector<Monomial>{{{node}, 1}}); }

Polynomial operator+(const Polynomial& a, const Polynomial& b) {
  std::vector<Monomial> all = a.monomials_;
  all.insert(all.end(), b.monomials_.begin(), b.monomials_.end());
  return Polynomial(std::move(all));
}

Polynomial operator*(const Polynomial& a, const Polynomial& b) {
  std::vector<Monomial> all;
  for (const Monomial& left : a.monomials_) {
    for (const Monomial& right : b.monomials_) {
      Monomial& product = all.emplace_back(left);
      expect_room(degree(left) + degree(right) <= std::ssize(left.atoms) &&
                  !__builtin_mul_overflow(left.coefficient, right.coefficient, &product.coefficient));
      std::copy_n(right.atoms.begin(), degree(right), product.atoms.begin() + degree(left));
      std::ranges::sort(product.atoms, std::greater{});
    }
  }
  return Polynomial(std::move(all));
}

std::vector<NodeId> Polynomial::atoms() const {
  std::vector<NodeId> all;
  for (const Monomial& monomial : monomials_) {
    for (const NodeId node : monomial.atoms) {
      if (node != no_node && std::ranges::count(all, node) == 0) all.push_back(node);
    }
  }
  return all;
}

std::optional<int64_t> Polynomial::constant() const {
  if (!monomials_.empty() && degree(monomials_.back()) > 0) return std::nullopt;
  return constant_part();
}

int64_t Polynomial::constant_part() const {
  return !monomials_.empty() && degree(monomials_.front()) == 0 ? monomials_.front().coefficient : 0;
}

Polynomial Polynomial::factor_of(NodeId node) const {
  std::vector<Monomial> all;
  for (Monomial monomial : monomials_) {
    if (remove_atom(monomial, node)) all.push_back(monomial);
  }
  return Polynomial(std::move(all));
}

Polynomial Polynomial::without(NodeId node) const {
  Polynomial rest = *this;
  std::erase_if(rest.monomials_, [&](Monomial monomial) { return remove_atom(monomial, node); });
  return rest;
}

Polynomial Polynomial::negative_part() const {
  Polynomial part = *this;
  std::erase_if(part.monomials_, [](const Monomial& monomial) { return monomial.coefficient > 0; });
  return part;
}

std::optional<Polynomial> Polynomial::divided_by(const Polynomial& divisor) const {
  if (divisor.monomials_.size() != 1) return std::nullopt;
  const Monomial& by = divisor.monomials_.front();
  std::vector<Monomial> all = monomials_;
  for (Monomial& monomial : all) {
    if (monomial.coefficient == INT64_MIN || monomial.coefficient % by.coefficient != 0) return std::nullopt;
    monomial.coefficient /= by.coefficient;
    for (const NodeId node : by.atoms) {
      if (node != no_node && !remove_atom(monomial, node)) return std::nullopt;
    }
  }
  return Polynomial(std::move(all));
}

int Polynomial::likely_sign() const {
  if (monomials_.empty()) return 0;
  return std::ranges::max(monomials_, {}, degree).coefficient > 0 ? 1 : -1;
}

}  // namespace shunt::plugin::loops
