#include "tools/bench/sparse/worker/operands.hpp"

#include <cfloat>
#include <cmath>
#include <utility>

#include "tools/bench/random.hpp"
#include "tools/bench/worker/wrong_result.hpp"

namespace shunt::tools {
namespace {

template <class T>
double magnitude(T value) {
  return std::abs(std::real(value)) + std::abs(std::imag(value));
}

template <class T>
struct Sum {
  void add(T left, T right) {
    value += left * right;
    size += magnitude(left) * magnitude(right);
    ++terms;
  }
  // The most by which two orders of adding can differ, with room for complex products and for underflow.
  double tolerance() const { return 2 * (terms + 4.0) * (DBL_EPSILON * size + DBL_MIN); }

  T value{};
  double size = 0;
  int32_t terms = 0;
};

// A sum that overflows has no one right value.
template <class T>
bool agrees(T found, T expected, double tolerance) {
  return magnitude(found - expected) <= tolerance || std::isinf(tolerance);
}

template <class T>
std::string text_of(T value) {
  if constexpr (std::is_floating_point_v<T>) return fmt::format("{}", value);
  return fmt::format("{}{:+}i", std::real(value), std::imag(value));
}

template <class T>
const T* as(const void* values) {
  return static_cast<const T*>(values);
}

template <class T>
void check_rows(const SparseMatrix& a, const SparseMatrix& b, const sparse::Csr& c) {
  const T *const a_values = as<T>(a.values.data()), *const b_values = as<T>(b.values.data());
  std::vector<Sum<T>> sums(b.columns);
  std::vector<int32_t> reached;
  for (int32_t row = 0; row < a.rows; ++row) {
    reached.clear();
    for (int32_t left = a.starts[row]; left < a.starts[row + 1]; ++left) {
      for (int32_t right = b.starts[a.indices[left]]; right < b.starts[a.indices[left] + 1]; ++right) {
        Sum<T>& sum = sums[b.indices[right]];
        if (sum.terms == 0) reached.push_back(b.indices[right]);
        sum.add(a_values[left], b_values[right]);
      }
    }
    const auto settle = [&](int64_t column, T found) {
      const Sum<T> sum = std::exchange(sums[column], {});
      if (!agrees(found, sum.value, sum.tolerance()))
        throw WrongResult("an entry of the product is {}, and not {}", text_of(found), text_of(sum.value));
    };
    for (int64_t entry = c.start(row); entry < c.end(row); ++entry) {
      const int64_t column = c.column(entry);
      if (column < 0 || column >= b.columns || sums[column].terms == 0)
        throw WrongResult("the product has an entry twice, or where none belongs");
      settle(column, as<T>(c.values)[entry]);
    }
    for (const int32_t column : reached) settle(column, T{});
  }
}

std::vector<double> first_x(const SparseMatrix& matrix) {
  std::vector<double> x(matrix.columns * matrix.parts());
  Random random(2);
  for (double& value : x) value = random.next();
  return x;
}

}  // namespace

SparseOperands::SparseOperands(SparseMatrix matrix)
    : matrix_(std::move(matrix)),
      x_(first_x(matrix_)),
      y_(matrix_.rows * matrix_.parts()),
      expected_(y_.size()),
      tolerances_(matrix_.rows) {
  with_value_type(matrix_, [&]<class T>(T) {
    for (int32_t row = 0; row < matrix_.rows; ++row) {
      Sum<T> sum;
      for (int32_t entry = matrix_.starts[row]; entry < matrix_.starts[row + 1]; ++entry)
        sum.add(as<T>(matrix_.values.data())[entry], as<T>(x_.data())[matrix_.indices[entry]]);
      reinterpret_cast<T*>(expected_.data())[row] = sum.value;
      tolerances_[row] = sum.tolerance();
    }
  });
}

const SparseMatrix& SparseOperands::transpose() {
  if (!transpose_) transpose_ = transposed(matrix_);
  return *transpose_;
}

void SparseOperands::check_vector_product(Update update, const std::function<void()>& call) {
  // An old y of the product's own size hides none of it in rounding.
  const double times = update == Update::adds ? 2 : 1;
  for (size_t i = 0; i < y_.size(); ++i) y_[i] = update == Update::adds ? expected_[i] : NAN;
  call();
  with_value_type(matrix_, [&]<class T>(T) {
    for (int32_t row = 0; row < matrix_.rows; ++row) {
      const T found = as<T>(y_.data())[row], expected = times * as<T>(expected_.data())[row];
      if (!agrees(found, expected, times * tolerances_[row]))
        throw WrongResult("row {} of y is {}, and not {}", row + 1, text_of(found), text_of(expected));
    }
  });
}

void check_matrix_product(const SparseMatrix& a, const SparseMatrix& b, const sparse::Csr& c) {
  if (c.rows != a.rows || c.columns != b.columns) throw WrongResult("the product has the wrong sizes");
  with_value_type(a, [&]<class T>(T) { check_rows<T>(a, b, c); });
}

}  // namespace shunt::tools
