// The LAPACK plans of each library, judged by their defining equations.
#include <span>

#include "backends/routine/check.hpp"
#include "tests/backends/oracle/each_library.hpp"
#include "tests/backends/oracle/problem.hpp"

namespace shunt::test {
namespace {

constexpr int64_t order = 70;
constexpr int64_t ld = order + 3;

// Hermitian or not, with a dominant positive diagonal.
Dense test_matrix(int64_t columns, bool complex, bool hermitian) {
  Dense matrix(order, columns);
  for (int64_t j = 0; j < columns; ++j) {
    for (int64_t i = 0; i < order; ++i) {
      const auto angle = static_cast<double>(i * i + 3 * j * j + i * j);
      matrix(i, j) = Number(std::sin(angle), complex ? std::cos(angle) : 0) / 70.0 + (i == j ? 3.0 : 0.0);
    }
  }
  return hermitian ? matrix + matrix.transposed('C') : matrix;
}

Dense square_triangle(Dense matrix, char uplo, char diag = 'N') {
  for (int64_t j = 0; j < order; ++j) {
    for (int64_t i = 0; i < order; ++i) {
      if (uplo == 'U' ? i > j : i < j) matrix(i, j) = 0;
    }
    if (diag == 'U') matrix(j, j) = 1;
  }
  return matrix;
}

// Runs routines one after another on the same arrays, with the least workspace that the table allows.
template <class T>
class Session {
 public:
  Session(Backend& backend, const Dense& a, const Dense& b)
      : backend_(backend), a_(stored(0, a)), b_(stored(1, b)) {}

  void run(const Routine& routine, Call call) {
    call.routine = &routine;
    call = sized(call, order, order, columns_of(b_));
    call.a = {a_.data(), ld};
    call.b = {b_.data(), ld};
    int32_t info = -99;
    LapackArguments lapack{.pivots = pivots_.data(), .values = values_.data(), .info = &info};
    call.lapack = &lapack;
    std::vector<std::vector<T>> spaces;
    for (const auto& [space, arg] :
         {std::pair(&lapack.work, Arg::lwork), {&lapack.rwork, Arg::lrwork}, {&lapack.iwork, Arg::liwork}}) {
      const int64_t size = least_workspace(call, arg);
      *space = {spaces.emplace_back(size).data(), size};
    }
    lapack.work.data = place_operand(2, lapack.work.size * sizeof(T), Place::before_guard);
    EXPECT_TRUE(run_plan(plans_for(backend_, call).at(0), call));
    EXPECT_EQ(info, 0);
  }

  Dense a() const { return loaded(a_); }
  Dense b() const { return loaded(b_); }

  Dense eigenvalues() const {
    Dense diagonal(order, order);
    for (int64_t i = 0; i < order; ++i)
      diagonal(i, i) = reinterpret_cast<const decltype(std::abs(T{}))*>(values_.data())[i];
    return diagonal;
  }

 private:
  static int64_t columns_of(std::span<T> array) { return static_cast<int64_t>(array.size()) / ld + 1; }

  static std::span<T> stored(size_t index, const Dense& matrix) {
    const size_t size = ld * (matrix.columns() - 1) + order;
    const std::span array(reinterpret_cast<T*>(place_operand(index, size * sizeof(T), Place::before_guard)),
                          size);
    Layout{.rows = order, .columns = matrix.columns(), .ld = ld}.for_each(
        [&](int64_t i, int64_t j, int64_t at) {
          if constexpr (std::is_floating_point_v<T>) {
            array[at] = static_cast<T>(matrix(i, j).real());
          } else {
            array[at] = T(matrix(i, j));
          }
        });
    return array;
  }

  static Dense loaded(std::span<T> array) {
    Dense matrix(order, columns_of(array));
    Layout{.rows = order, .columns = matrix.columns(), .ld = ld}.for_each(
        [&](int64_t i, int64_t j, int64_t at) { matrix(i, j) = array[at]; });
    return matrix;
  }

  Backend& backend_;
  std::span<T> a_, b_;
  std::vector<T> values_ = std::vector<T>(order);
  std::array<int32_t, order> pivots_{};
};

template <class T>
void check_routine(Backend& backend, const Call& call, int64_t right_sides) {
  const Precision precision = call.precision();
  const Dense a = test_matrix(order, is_complex(precision), call.uplo != 0);
  const Dense b = test_matrix(right_sides, is_complex(precision), false);
  Session<T> session(backend, a, b);
  if (call.is(op::potrs)) session.run(*find_routine(op::potrf, precision), call);
  if (call.is(op::getrs)) session.run(*find_routine(op::getrf, precision), call);
  session.run(*call.routine, call);
  const auto expect_equal = [&](const Dense& left, const Dense& right) {
    EXPECT_LT((left + Number(-1) * right).norm(), (is_single(precision) ? 1e-5 : 2e-14) * right.norm());
  };
  const Dense after = session.a();
  if (call.operation().args.has(Arg::b)) {
    expect_equal(a.transposed(call.is(op::getrs) ? call.trans_a : 'N') * session.b(), b);
  } else if (call.is(op::potrf)) {
    const Dense upper = square_triangle(after, call.uplo).transposed(call.uplo == 'U' ? 'N' : 'C');
    expect_equal(upper.transposed('C') * upper, a);
  } else if (call.is(op::getrf)) {  // a dominant diagonal needs no pivoting
    expect_equal(square_triangle(after, 'L', 'U') * square_triangle(after, 'U'), a);
  } else if (call.is(op::trtri)) {
    expect_equal(
        square_triangle(after, call.uplo, call.diag) * (square_triangle(a, call.uplo, call.diag) * b), b);
  } else if (call.is(op::geqrf)) {
    expect_equal(square_triangle(after, 'U').transposed('C') * square_triangle(after, 'U'),
                 a.transposed('C') * a);
  } else {
    const Dense values = session.eigenvalues();
    Call with_vectors = call;
    with_vectors.job = 'V';
    Session<T> again(backend, a, b);
    again.run(*call.routine, with_vectors);
    expect_equal(again.a() * values * again.a().transposed('C'), a);
  }
}

using LapackPlans = EachLibrary;
INSTANTIATE_EACH_LIBRARY(LapackPlans);

TEST_P(LapackPlans, SolveTheirEquations) {
  for (const Routine& routine : routines) {
    if (routine.operation->level != Level::lapack || routine.operation == &op::pptrf) continue;
    for (const Call& call : flag_combinations(routine)) {
      SCOPED_TRACE(routine.name);
      const bool unsafe = name() == "openblas" && call.is(op::heevd) && call.uplo == 'U';
      const bool offered = !plans_for(*backend, sized(call, order, order, 1)).empty();
      EXPECT_EQ(offered, name() != "blis" && !unsafe);
      if (offered) {
        for (const int64_t right_sides : {1, 3}) {
          with_element_type(routine.precision,
                            [&]<class T>(T) { check_routine<T>(*backend, call, right_sides); });
        }
      }
    }
  }
}

TEST_P(LapackPlans, FactorEvenWithoutRightHandSides) {
  std::array<double, 4> a{1, 2, 3, 4}, b{};
  std::array<int32_t, 2> pivots{};
  int32_t info = -99;
  LapackArguments lapack{.pivots = pivots.data(), .info = &info};
  const Call call{
      .routine = find_routine("dgesv"), .n = 2, .a = {a.data(), 2}, .b = {b.data(), 2}, .lapack = &lapack};
  const std::vector<Plan> plans = plans_for(*backend, call);
  if (name() == "reference") {
    ASSERT_FALSE(plans.empty());
  }
  if (plans.empty()) return;
  ASSERT_TRUE(run_plan(plans.front(), call));
  EXPECT_EQ(info, 0);
  EXPECT_EQ(a, (std::array<double, 4>{2, 0.5, 4, 1}));
  EXPECT_EQ(pivots, (std::array<int32_t, 2>{2, 2}));
}

}  // namespace
}  // namespace shunt::test
