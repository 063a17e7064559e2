#include "tools/gpu_check/sparse_problem.hpp"

#include <cmath>
#include <cstring>
#include <limits>

#include "tools/bench/random.hpp"

namespace shunt::tools {
namespace {

using Bytes = std::vector<std::byte>;

constexpr int64_t gap_rows = 3;
constexpr size_t misalignment_bytes = 4;

Number random_number(Random& random) { return {random.next(), random.next()}; }

Array array_in(const Bytes& bytes, Precision precision) {
  return {const_cast<std::byte*>(bytes.data()), precision};
}

Bytes scalar_of(Number value, Precision precision) {
  Bytes bytes(element_bytes(precision));
  array_in(bytes, precision).set(0, value);
  return bytes;
}

// Padded columns, random in their first `rows_to_fill`.
Bytes dense_of(int64_t rows, int64_t rows_to_fill, int64_t vectors, Precision precision) {
  Random random(rows + rows_to_fill);
  Bytes bytes((rows + gap_rows) * vectors * element_bytes(precision));
  for (int64_t i = 0; i < (rows + gap_rows) * vectors; ++i) {
    const bool is_filled = i % (rows + gap_rows) < rows_to_fill;
    array_in(bytes, precision).set(i, is_filled ? random_number(random) : Number(NAN, NAN));
  }
  return bytes;
}

class Misaligned {
 public:
  explicit Misaligned(const Bytes& bytes) : bytes_(misalignment_bytes + bytes.size()) {
    std::ranges::copy(bytes, data());
  }
  std::byte* data() { return bytes_.data() + misalignment_bytes; }
  Bytes aligned() const { return {bytes_.begin() + misalignment_bytes, bytes_.end()}; }

 private:
  Bytes bytes_;
};

int64_t length_of(const SparseShape& shape, int64_t row) {
  if (!shape.untidy) return shape.row_length;
  if (row == shape.rows / 3) return 2 * shape.columns;
  return row % 5 == 0 || row == shape.rows - 1 ? 0 : row * 7 % (2 * shape.row_length) + 1;
}

// A tidy row's columns increase.
int64_t column_of(const SparseShape& shape, int64_t row, int64_t place, Random& random) {
  const int64_t span = shape.banded ? std::min(4 * shape.row_length, shape.columns) : shape.columns;
  const int64_t first = row * (shape.columns - span + 1) / shape.rows;
  if (shape.untidy) return first + random.below(span);
  const int64_t step = span / shape.row_length;
  return first + place * step + (shape.banded ? 0 : random.below(step));
}

}  // namespace

SparseProblem::SparseProblem(const SparseShape& shape)
    : shape_(shape), matrix_{shape.precision, shape.wide,   shape.untidy ? 1 : 0, 0,
                             shape.rows,      shape.columns} {
  const auto append = [&](Bytes& array, int64_t value) {
    const auto* low_bytes = reinterpret_cast<const std::byte*>(&value);
    array.insert(array.end(), low_bytes, low_bytes + matrix_.index_bytes());
  };
  int64_t entries = 0;
  const auto add_entry = [&](int64_t column, Number value) {
    append(indices_, column + matrix_.base);
    values_.resize(++entries * element_bytes(shape.precision));
    array_in(values_, shape.precision).set(entries - 1, value);
  };
  Random random(shape.rows);
  matrix_.origin = matrix_.base;
  for (int64_t row = 0; row < shape.rows; ++row) {
    if (shape.untidy && row % 4 == 0) add_entry(-7, NAN);
    append(starts_, entries + matrix_.origin);
    for (int64_t place = 0, length = length_of(shape, row); place < length; ++place) {
      const int64_t column = column_of(shape, row, place, random);
      add_entry(column, random_number(random));
    }
    append(ends_, entries + matrix_.origin);
  }
  append(starts_, entries + matrix_.origin);
  matrix_.starts = starts_.data();
  matrix_.ends = shape.untidy ? ends_.data() : starts_.data() + matrix_.index_bytes();
  matrix_.indices = indices_.data();
  matrix_.values = values_.data();
}

Comparison::Verdict SparseProblem::judge(int64_t vectors, Beta kind, const Run& run, Bytes* bits) const {
  const Precision precision = shape_.precision;
  const int64_t rows = shape_.rows, ldx = shape_.columns + gap_rows, ldy = rows + gap_rows;
  const Bytes alpha = scalar_of({0.7, -0.4}, precision);
  const Bytes beta = scalar_of(kind == Beta::other ? Number(1.3, 0.6) : kind == Beta::one ? 1 : 0, precision);
  const Bytes x = dense_of(shape_.columns, shape_.columns, vectors, precision);
  const Bytes before = dense_of(rows, kind == Beta::zero ? 0 : rows, vectors, precision);
  Misaligned loose_alpha(alpha), loose_beta(beta), loose_x(x), loose_y(before);
  // A copy does not read the form, nor the leading dimensions of one vector.
  const bool done = run({.form = {.transposed = true},
                         .alpha = loose_alpha.data(),
                         .beta = loose_beta.data(),
                         .x = {loose_x.data(), vectors == 1 ? 0 : ldx},
                         .y = {loose_y.data(), vectors == 1 ? 0 : ldy},
                         .vectors = vectors});
  const Bytes after = loose_y.aligned();
  if (bits != nullptr) *bits = after;
  if (loose_x.aligned() != x) return {done, 0, "X has changed"};
  if (!done) return {false, 0, after == before ? "" : "it declined, and Y has changed"};

  const auto at = [&](const Bytes& bytes, int64_t i) { return array_in(bytes, precision)[i]; };
  const double epsilon =
      is_single(precision) ? std::numeric_limits<float>::epsilon() : std::numeric_limits<double>::epsilon();
  double worst = 0;
  for (int64_t j = 0; j < vectors; ++j) {
    const int64_t gap = (j * ldy + rows) * element_bytes(precision);
    if (std::memcmp(&after[gap], &before[gap], gap_rows * element_bytes(precision)) != 0)
      return {true, 0, "it wrote between the columns of Y"};
    for (int64_t row = 0; row < rows; ++row) {
      Number sum = kind == Beta::zero ? 0 : at(beta, 0) * at(before, row + j * ldy);
      double magnitude = std::abs(sum);
      for (int64_t entry = matrix_.start(row); entry < matrix_.end(row); ++entry) {
        const Number term = at(alpha, 0) * at(values_, entry) * at(x, matrix_.column(entry) + j * ldx);
        sum += term;
        magnitude += std::abs(term);
      }
      const auto terms = static_cast<double>(matrix_.end(row) - matrix_.start(row));
      const double miss = std::abs(at(after, row + j * ldy) - sum);
      const double error = miss == 0 ? 0 : miss / (4 * epsilon * std::sqrt(terms + 4) * magnitude);
      if (!(error <= 1)) return {true, error, "Y is wrong in row " + std::to_string(row)};
      worst = std::max(worst, error);
    }
  }
  return {true, worst, ""};
}

std::vector<sparse::CopyOffer> copy_offers(Backend& backend, const sparse::Csr& matrix, int64_t vectors,
                                           int threads) {
  std::vector<sparse::CopyOffer> offers;
  dynamic_cast<sparse::SparseBackend&>(backend).offer_copies(sparse::profile_of(matrix), vectors, threads,
                                                             offers);
  return offers;
}

std::unique_ptr<sparse::Copy> converted(Backend& backend, const Plan& plan, const sparse::Csr& matrix,
                                        std::optional<int64_t> most_bytes) {
  const int64_t csr_bytes = (matrix.rows + 1) * matrix.index_bytes() +
                            matrix.entries() * (matrix.index_bytes() + element_bytes(matrix.precision));
  return dynamic_cast<sparse::SparseBackend&>(backend).convert(plan, matrix, sparse::profile_of(matrix),
                                                               most_bytes.value_or(csr_bytes * 3 / 2));
}

}  // namespace shunt::tools
