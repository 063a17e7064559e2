// Divide and conquer for a symmetric tridiagonal or an upper bidiagonal matrix. It cuts where LAPACK does, so
// that vectors mostly keep LAPACK's signs.
#pragma once

#include <vector>

#include "backends/native/stages/qr_iteration.hpp"
#include "backends/native/stages/secular.hpp"

namespace shunt::native {

enum class Wanted : uint8_t { eigenvalues, eigenvectors, singular_vectors };

template <class R>
class DivideAndConquer {
 public:
  DivideAndConquer(const Crew& crew, Wanted wanted, int64_t n);
  DivideAndConquer(const DivideAndConquer&) = delete;
  ~DivideAndConquer();

  // Takes a finite matrix. Eigenvalues come out ascending and singular values descending, in `diagonal`.
  // `right` gets the eigenvectors or the right singular vectors. False if a leaf did not converge.
  bool run(R* diagonal, const R* off_diagonal, Matrix<R> right = {}, Matrix<R> left = {});

  // In place, by memory that `run` has done with.
  void transpose(Matrix<R> vectors) const;

 private:
  struct Solver;

  void solve(Solver& solver, Range part, int depth, bool merges_only);
  Range subtree(int64_t index) const;
  Range half(Range part, bool first) const;
  void solve_leaf(Solver& solver, Range part);
  void merge(Solver& solver, const Crew& crew, Range part);
  void update_vectors(Solver& solver, const Crew& crew, Range part, int64_t split);
  void sort(R* diagonal, double scale);

  bool singular() const { return wanted_ == Wanted::singular_vectors; }
  // 1 if that part of a bidiagonal matrix has one more column than rows.
  int64_t extra(Range part) const { return singular() && part.end < n_ ? 1 : 0; }

  Crew crew_;
  Wanted wanted_;
  int64_t n_;
  int depth_ = 0, shared_depth_ = 0;  // of the leaves, and of the subtrees that one thread solves
  Buffer<double> values_, off_diagonal_;
  Buffer<int32_t> order_;
  // Without vectors, the first and last rows of each part's.
  OwnMatrix<R> end_rows_;
  // The kept columns of each side during a merge.
  OwnMatrix<R> right_copy_, left_copy_;
  Matrix<R> right_{}, left_{};
  std::vector<std::unique_ptr<Solver>>
      solvers_;  // one for each subtree; the first also does the merges above
};

}  // namespace shunt::native
