#include "shim/sparse/mkl/table.hpp"

#include "backends/machine/quietly.hpp"
#include "backends/system/growing_list.hpp"

namespace shunt {
namespace {

struct Cell {
  std::atomic<const void*> handle{nullptr};
  MklMatrix* matrix = nullptr;
};

constexpr int bucket_bits = 14;
std::array<GrowingList<Cell>, 1 << bucket_bits> buckets;

GrowingList<Cell>& bucket_of(const void* handle) {
  return buckets[reinterpret_cast<uintptr_t>(handle) * 0x9e3779b97f4a7c15 >> (64 - bucket_bits)];
}

Cell* cell_of(const void* handle) {
  if (handle == nullptr) return nullptr;
  return bucket_of(handle).find(
      [&](Cell& cell) { return cell.handle.load(std::memory_order_acquire) == handle; });
}

}  // namespace

MklMatrix* find_matrix(const void* handle) {
  const Cell* cell = cell_of(handle);
  return cell != nullptr ? cell->matrix : nullptr;
}

std::unique_ptr<MklMatrix> take_matrix(const void* handle) {
  Cell* cell = cell_of(handle);
  if (cell == nullptr) return nullptr;
  std::unique_ptr<MklMatrix> matrix(cell->matrix);
  cell->handle = nullptr;
  return matrix;
}

bool put_matrix(const void* handle, std::unique_ptr<MklMatrix>& matrix) {
  take_matrix(handle);
  Cell* cell = bucket_of(handle).find([&](Cell& each) {
    const void* none = nullptr;
    return each.handle == nullptr && each.handle.compare_exchange_strong(none, handle);
  });
  if (cell == nullptr) cell = bucket_of(handle).add(handle);
  if (cell != nullptr) cell->matrix = matrix.release();
  return cell != nullptr;
}

MklMatrix* matrix_at(const SparseCall& call, size_t place) {
  void* handle = *call.pointer<void*>(place);
  MklMatrix* matrix = find_matrix(handle);
  return matrix != nullptr && (!call.has_host() || matrix->stands_for(*mkl_of(call), handle)) ? matrix
                                                                                              : nullptr;
}

void adopt(const Mkl& mkl, void* handle, Precision precision) noexcept {
  quietly([&] {
    take_matrix(handle);
    for (const MklFormat format : {MklFormat::csr, MklFormat::csc}) {
      const std::optional<sparse::Source> source = mkl.exported(handle, format, precision);
      if (!source) continue;
      auto matrix = std::make_unique<MklMatrix>(*source, format);
      put_matrix(handle, matrix);
      return;
    }
  });
}

}  // namespace shunt
