#include "shim/sparse/operand.hpp"

namespace shunt {

using sparse::Csr;
using sparse::Product;
using sparse::Structure;

Csr packed_csr(Precision precision, bool wide, int base, int64_t rows, int64_t columns, const void* starts,
               const void* indices, const void* values) {
  Csr matrix{precision, wide, base, base, rows, columns, starts, nullptr, indices, values};
  matrix.ends = static_cast<const char*>(starts) + matrix.index_bytes();
  return matrix;
}

bool has_valid_sizes(const SparseOperand& matrix, const Product& product) {
  const auto [x_length, y_length] = matrix.lengths(product.form);
  if (product.form.structure != Structure::general && x_length != y_length) return false;
  if (product.by_rows) return product.vectors >= 0 && std::min(product.x.ld, product.y.ld) >= product.vectors;
  return product.vectors == 1 ||
         (product.vectors >= 0 && product.x.ld >= x_length && product.y.ld >= y_length);
}

bool vectors_overlap(const SparseOperand& matrix, const Product& product) {
  // Runs of bytes, `pitch` apart.
  struct Runs {
    uintptr_t first, count, length, pitch;
    uintptr_t end() const { return first + (count - 1) * pitch + length; }
  };
  const auto runs_of = [&](const Operand& operand, int64_t length) {
    const uintptr_t bytes = element_bytes(matrix.precision());
    return Runs{reinterpret_cast<uintptr_t>(operand.data),
                static_cast<uintptr_t>(product.by_rows ? length : product.vectors),
                (product.by_rows ? product.vectors : length) * bytes, operand.ld * bytes};
  };
  const auto [x_length, y_length] = matrix.lengths(product.form);
  if (x_length == 0 || y_length == 0 || product.vectors == 0) return false;
  Runs low = runs_of(product.x, x_length), high = runs_of(product.y, y_length);
  if (low.first > high.first) std::swap(low, high);
  if (low.end() <= high.first) return false;
  // They may be different rows or columns of one array.
  if (low.pitch != high.pitch || low.pitch == 0) return true;
  const uintptr_t offset = (high.first - low.first) % low.pitch;
  return offset < low.length || offset + high.length > low.pitch;
}

}  // namespace shunt
