#include "backends/native/stages/divide_and_conquer.hpp"

#include <cmath>
#include <numeric>

#include "backends/native/stages/rotation.hpp"
#include "backends/native/stages/sorting.hpp"

namespace shunt::native {
namespace {

constexpr int64_t largest_leaf = 25;
// New vectors are made this many at a time by each thread. Fewer would repack the old ones too often.
constexpr int64_t widest_batch = 240;

template <class R>
void turn_columns(int64_t rows, R* x, R* y, double c, double s) {
  for (int64_t i = 0; i < rows; ++i) rotate(c, s, x[i], y[i]);
}

}  // namespace

template <class R>
struct DivideAndConquer<R>::Solver {
  Solver(const Crew& crew, Wanted wanted, int64_t order, int64_t merged)
      : secular(crew, wanted == Wanted::singular_vectors, merged),
        batch(wanted == Wanted::eigenvalues ? 8 : std::min(widest_batch, merged / crew.threads + 1)),
        sides(wanted == Wanted::singular_vectors ? 2 : 1),
        terms(merged + Poles::padding, merged > 0 ? crew.threads : 0),
        coefficients(merged + Poles::padding, merged > 0 ? crew.threads * batch * sides : 0),
        products(order + 1, merged > 0 ? crew.threads * batch : 0),
        right_log(
            largest_leaf + 1,
            [this, crew](auto chains) { crew.spectral<R>().apply_chains(right_rows, right, chains, false); }),
        left_log(sides == 2 ? largest_leaf : 0, [this, crew](auto chains) {
          crew.spectral<R>().apply_chains(left_rows, left, chains, false);
        }) {}

  Secular secular;
  int64_t batch, sides;
  OwnMatrix<double> terms;
  OwnMatrix<R> coefficients, products;
  // The leaf in hand.
  Matrix<R> right{}, left{};
  int64_t right_rows = 0, left_rows = 0;
  ChainLog right_log, left_log;
  bool converged = true;
};

template <class R>
DivideAndConquer<R>::DivideAndConquer(const Crew& crew, Wanted wanted, int64_t n)
    : crew_(crew),
      wanted_(wanted),
      n_(n),
      values_(n),
      off_diagonal_(n),
      order_(n),
      end_rows_(2, wanted == Wanted::eigenvalues ? n : 0),
      right_copy_(wanted == Wanted::eigenvalues ? 2 : n, n),
      left_copy_(n, singular() && n > largest_leaf ? n : 0) {
  for (int64_t size = n; size > largest_leaf; size = singular() ? size / 2 : (size + 1) / 2) ++depth_;
  while (shared_depth_ < depth_ && 1 << shared_depth_ < crew.threads) ++shared_depth_;
  for (int64_t index = 0; index < 1 << shared_depth_; ++index) {
    const int64_t order = index == 0 ? n : subtree(index).size();
    solvers_.push_back(
        std::make_unique<Solver>(index == 0 ? crew : crew.alone(), wanted, order, depth_ > 0 ? order : 0));
  }
}

template <class R>
DivideAndConquer<R>::~DivideAndConquer() = default;

template <class R>
bool DivideAndConquer<R>::run(R* diagonal, const R* off_diagonal, Matrix<R> right, Matrix<R> left) {
  right_ = wanted_ == Wanted::eigenvalues ? end_rows_ : right, left_ = left;
  double largest = std::abs(diagonal[n_ - 1]);
  for (int64_t i = 0; i < n_ - 1; ++i)
    largest = std::max<double>({largest, std::abs(diagonal[i]), std::abs(off_diagonal[i])});
  const double scale = std::ldexp(1.0, largest == 0 ? 0 : std::clamp(-std::ilogb(largest), -1000, 1000));
  for (int64_t i = 0; i < n_; ++i)
    values_[i] = diagonal[i] * scale, off_diagonal_[i] = i < n_ - 1 ? off_diagonal[i] * scale : 0;

  const auto subtrees = static_cast<int64_t>(solvers_.size());
  // A cut takes its element from the diagonal on both sides, before any thread starts.
  for (int64_t index = 0; !singular() && index < 1 << depth_; ++index) {
    Range part{0, n_};
    for (int bit = depth_ - 1; bit >= 0; --bit) part = half(part, (index >> bit & 1) == 0);
    if (part.begin > 0) values_[part.begin] -= std::abs(off_diagonal_[part.begin - 1]);
    values_[part.end - 1] -= std::abs(off_diagonal_[part.end - 1]);
  }
  if (wanted_ != Wanted::eigenvalues) {
    crew_.team<R>().divide(n_ * n_ / 4, n_, [&](Range columns) {
      for (const Matrix<R>& side : {right_, left_}) {
        for (int64_t j = columns.begin; side.data != nullptr && j < columns.end; ++j)
          clear(n_, &side(0, j)), side(j, j) = 1;
      }
    });
  }
  crew_.team<R>().divide(subtrees > 1 ? n_ * 1000 : 0, [&](int count, int index) {
    for (int64_t i = subtrees * index / count; i < subtrees * (index + 1) / count; ++i)
      solve(*solvers_[i], subtree(i), shared_depth_, false);
  });
  solve(*solvers_[0], {0, n_}, 0, true);
  sort(diagonal, scale);
  return std::ranges::all_of(solvers_, [](const auto& solver) { return solver->converged; });
}

// A bidiagonal matrix keeps one row between its halves.
template <class R>
Range DivideAndConquer<R>::half(Range part, bool first) const {
  const int64_t cut = part.begin + part.size() / 2;
  return first ? Range{part.begin, cut} : Range{cut + (singular() ? 1 : 0), part.end};
}

template <class R>
Range DivideAndConquer<R>::subtree(int64_t index) const {
  Range part{0, n_};
  for (int bit = shared_depth_ - 1; bit >= 0; --bit) part = half(part, (index >> bit & 1) == 0);
  return part;
}

template <class R>
void DivideAndConquer<R>::solve(Solver& solver, Range part, int depth, bool merges_only) {
  if (merges_only && depth == shared_depth_) return;
  if (depth == depth_) return solve_leaf(solver, part);
  for (const bool first : {true, false}) solve(solver, half(part, first), depth + 1, merges_only);
  merge(solver, merges_only ? crew_ : crew_.alone(), part);
}

template <class R>
void DivideAndConquer<R>::solve_leaf(Solver& solver, Range part) {
  const int64_t n = part.size();
  double *diagonal = &values_[part.begin], *off_diagonal = &off_diagonal_[part.begin];
  if (wanted_ == Wanted::eigenvalues) {
    solver.right = right_.from(0, part.begin), solver.right_rows = 2;
    for (int64_t j = 0; j < n; ++j)
      solver.right(0, j) = j == 0 ? 1 : 0, solver.right(1, j) = j == n - 1 ? 1 : 0;
  } else {
    solver.right = right_.from(part.begin, part.begin), solver.right_rows = n + extra(part);
  }
  constexpr Accuracy accuracy = Accuracy::of<R>();
  if (!singular()) {
    solver.converged &= iterate_tridiagonal(n, diagonal, off_diagonal, accuracy, solver.right_log) == 0;
    return;
  }
  solver.left = left_.from(part.begin, part.begin), solver.left_rows = n;
  if (extra(part) == 1) {
    turn_bidiagonal(n, 1, diagonal, off_diagonal, solver.right_log);
    turn_bidiagonal(n, 0, diagonal, off_diagonal, solver.left_log);
  }
  solver.converged &= iterate_bidiagonal(n, diagonal, off_diagonal, {accuracy.roundoff, 0x1p-1000},
                                         solver.left_log, solver.right_log) == 0;
  for (int64_t j = 0; j < n; ++j) {
    for (int64_t i = 0; diagonal[j] < 0 && i < solver.right_rows; ++i)
      solver.right(i, j) = -solver.right(i, j);
    diagonal[j] = std::abs(diagonal[j]);
  }
}

template <class R>
void DivideAndConquer<R>::merge(Solver& solver, const Crew& crew, Range part) {
  const int64_t n = part.size(), split = n / 2, cut = part.begin + split;
  double* z = solver.secular.z();
  const Matrix<R> v = right_.from(0, part.begin);
  if (singular()) {
    const double corner = std::exchange(values_[cut], 0), beside = off_diagonal_[cut];
    for (int64_t j = 0; j < n + extra(part); ++j)
      z[j] = j <= split ? corner * v(cut, j) : beside * v(cut + 1, j);
    // The halves' two null vectors are turned into one that has weight, and that of the whole.
    if (const double norm = extra(part) == 1 ? std::hypot(z[split], z[n]) : 0; norm > 0x1p-1000) {
      turn_columns(n + 1, &v(part.begin, split), &v(part.begin, n), z[split] / norm, z[n] / norm);
      z[split] = norm;
    }
  } else {
    const double link = off_diagonal_[cut - 1], root = std::sqrt(std::abs(link));
    for (int64_t j = 0; j < n; ++j) {
      const double element = wanted_ == Wanted::eigenvalues ? std::exchange(v(j < split ? 1 : 0, j), R(0))
                                                            : v(j < split ? cut - 1 : cut, j);
      z[j] = element * (j < split ? root : std::copysign(root, link));
    }
  }
  solver.secular.solve(crew, n, split, &values_[part.begin], Accuracy::of<R>().roundoff);
  update_vectors(solver, crew, part, split);
}

template <class R>
void DivideAndConquer<R>::update_vectors(Solver& solver, const Crew& crew, Range part, int64_t split) {
  struct Side {
    Matrix<R> vectors, copy;
    int64_t rows, upper_rows;
  };
  const Secular& secular = solver.secular;
  const bool ends_only = wanted_ == Wanted::eigenvalues;
  const int64_t top = ends_only ? 0 : part.begin, upper_rows = ends_only ? 1 : split + solver.sides - 1,
                kept = secular.kept();
  std::array<Side, 2> all_sides{{{right_.from(top, part.begin), right_copy_.from(top, part.begin),
                                  ends_only ? 2 : part.size() + extra(part), upper_rows}}};
  if (singular()) all_sides[1] = {left_.from(top, top), left_copy_.from(top, top), part.size(), upper_rows};
  const std::span sides(all_sides.data(), solver.sides);
  const Team<R> team = crew.team<R>();
  for (const Side& side : sides) {
    for (const auto [i, j, c, s] : secular.turns())
      turn_columns(side.rows, &side.vectors(0, i), &side.vectors(0, j), c, s);
    team.divide(kept * side.rows / 2, kept, [&](Range some) {
      for (int64_t i = some.begin; i < some.end; ++i)
        std::copy_n(&side.vectors(0, secular.kept_column(i)), side.rows, &side.copy(0, i));
    });
  }
  team.divide(kept * kept + Team<R>::rough_ns(kept * kept * sides[0].rows / 2), [&](int count, int index) {
    const Range share{kept * index / count, kept * (index + 1) / count};
    const Matrix<R> coefficients = solver.coefficients.from(0, index * solver.batch * solver.sides);
    const Matrix<R> products = solver.products.from(0, index * solver.batch);
    const int64_t batches = (share.size() + solver.batch - 1) / solver.batch;
    for (int64_t batch = 0; batch < batches; ++batch) {
      const int64_t first = share.begin + share.size() * batch / batches,
                    width = share.begin + share.size() * (batch + 1) / batches - first;
      for (int64_t j = 0; j < width; ++j)
        secular.coefficients(first + j, &solver.terms(0, index), &coefficients(0, j),
                             &coefficients(0, j + (solver.sides - 1) * solver.batch));
      for (int64_t s = 0; s < solver.sides; ++s) {
        const Side& side = sides[s];
        for (const bool upper : {true, false}) {
          const Range rows = upper ? Range{0, side.upper_rows} : Range{side.upper_rows, side.rows};
          const Range terms = upper ? secular.upper_terms() : secular.lower_terms();
          team.kernels.gemm(
              {rows.size(), width, terms.size(), R(1), side.copy.plain().from(rows.begin, terms.begin),
               coefficients.plain().from(terms.begin, s * solver.batch), R(0), products.from(rows.begin, 0)});
        }
        for (int64_t j = 0; j < width; ++j)
          std::copy_n(&products(0, j), side.rows, &side.vectors(0, secular.kept_column(first + j)));
      }
    }
  });
}

template <class R>
void DivideAndConquer<R>::sort(R* diagonal, double scale) {
  sort_values(n_, values_.data(), singular(), order_.data());
  for (int64_t j = 0; j < n_; ++j) diagonal[j] = static_cast<R>(values_[order_[j]] / scale);
  if (wanted_ == Wanted::eigenvalues) return;
  for_each_exchange(n_, order_.data(), [&](int64_t i, int64_t j) {
    std::swap_ranges(&right_(0, i), &right_(n_, i), &right_(0, j));
    if (singular()) std::swap_ranges(&left_(0, i), &left_(n_, i), &left_(0, j));
  });
}

template <class R>
void DivideAndConquer<R>::transpose(Matrix<R> vectors) const {
  copy_matrix<R>(n_, n_, vectors, right_copy_);
  copy_adjoint<R>(crew_, n_, n_, right_copy_, vectors);
}

template class DivideAndConquer<float>;
template class DivideAndConquer<double>;

}  // namespace shunt::native
