#include "backends/xsmm/kernels.hpp"

#include <libxsmm_cpuid.h>
#include <libxsmm_generator.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <new>

#include "backends/system/allowance.hpp"
#include "backends/system/bookkeeping.hpp"
#include "backends/xsmm/few_rows.hpp"

namespace shunt {
namespace {

// What libxsmm itself allows a kernel.
constexpr size_t longest_kernel_bytes = 128 << 10;
constexpr size_t mapping_bytes = 1 << 20, cache_line_bytes = 64;

size_t hash_of(const KernelShape& shape) {
  uint64_t hash = (shape.single ? 1 : 0) + (shape.transposed_b ? 2 : 0) + (shape.accumulates ? 4 : 0);
  for (const int32_t size : {shape.m, shape.n, shape.k, shape.lda, shape.ldb, shape.ldc}) {
    hash = (hash ^ static_cast<uint32_t>(size)) * 0x9e3779b97f4a7c15;
  }
  return hash >> 40;
}

// A kernel leaves the upper halves of the vector registers in use, which slows the program's SSE code. This
// puts vzeroupper before its return.
bool clear_vectors_at_end(libxsmm_generated_code& generated) {
  constexpr uint8_t ending[] = {0xc5, 0xf8, 0x77, 0xc3};
  if (generated.code_size == 0 || generated.code_size + sizeof ending > generated.buffer_size) return false;
  uint8_t* last = static_cast<uint8_t*>(generated.generated_code) + generated.code_size - 1;
  if (*last != ending[3]) return false;
  std::memcpy(last, ending, sizeof ending);
  generated.code_size += sizeof ending - 1;
  return true;
}

ScaledProduct scaled_product_for(const KernelShape& shape) {
  if (shape.m > few_rows || shape.n > few_rows_most_columns || shape.ldc != shape.m || shape.accumulates)
    return nullptr;
  return (shape.single ? few_rows_products<float> : few_rows_products<double>)[shape.m - 1];
}

}  // namespace

// From calloc, so that pages are touched only as they are used.
KernelStore::Table KernelStore::table() {
  if (table_.load(std::memory_order_acquire) == nullptr) {
    unnoticed([&] {
      const std::lock_guard lock(bookkeeping_mutex);
      if (table_ == nullptr) table_ = static_cast<Table>(calloc(places_, sizeof(std::atomic<const Kernel*>)));
    });
  }
  return table_.load(std::memory_order_acquire);
}

const Kernel* KernelStore::find(const KernelShape& shape) noexcept {
  const Table entries = table();
  if (entries == nullptr) return nullptr;
  for (size_t place = hash_of(shape);; ++place) {
    std::atomic<const Kernel*>& entry = entries[place & (places_ - 1)];
    const Kernel* kernel = entry.load(std::memory_order_acquire);
    if (kernel == nullptr) {
      if (full_) return nullptr;
      unnoticed([&] {
        const std::lock_guard lock(bookkeeping_mutex);
        if (entry != nullptr || full_) return;
        entry = generate(shape);
        full_ = entry == nullptr || --kernels_left_ == 0 || bytes_left_ == 0;
      });
      kernel = entry;
    }
    if (kernel == nullptr || kernel->shape == shape) return kernel;
  }
}

void KernelStore::use(size_t bytes) {
  code_ += bytes;
  code_bytes_ -= bytes;
  bytes_left_ -= std::min(bytes, bytes_left_);
}

// A tiny kernel takes a tenth of a page, and other threads may be running those that lie before it in its
// own. Some systems let no page be written and run at once.
char* KernelStore::open_page() {
  const size_t page_bytes = getpagesize();
  if (code_bytes_ < longest_kernel_bytes + page_bytes) {
    void* mapped = map_claimed(mapping_bytes);
    if (mapped == nullptr) return nullptr;
    code_ = static_cast<char*>(mapped);
    code_bytes_ = mapping_bytes;
  }
  char* const page = code_ - reinterpret_cast<uintptr_t>(code_) % page_bytes;
  if (page == code_ || mprotect(page, page_bytes, PROT_READ | PROT_WRITE | PROT_EXEC) == 0) return page;
  use(page + page_bytes - code_);
  return code_;
}

const Kernel* KernelStore::generate(const KernelShape& shape) {
  char* const page = open_page();
  if (page == nullptr) return nullptr;
  libxsmm_descriptor_blob blob;
  const libxsmm_gemm_descriptor* descriptor = libxsmm_gemm_descriptor_dinit(
      &blob, shape.single ? LIBXSMM_GEMM_PRECISION_F32 : LIBXSMM_GEMM_PRECISION_F64, shape.m, shape.n,
      shape.k, shape.lda, shape.ldb, shape.ldc, 1, shape.accumulates ? 1 : 0,
      shape.transposed_b ? LIBXSMM_GEMM_FLAG_TRANS_B : LIBXSMM_GEMM_FLAG_NONE, LIBXSMM_GEMM_PREFETCH_NONE);
  libxsmm_generated_code generated{};
  generated.generated_code = code_;
  generated.buffer_size = longest_kernel_bytes;
  generated.code_type = 2;  // machine code
  generated.arch = unit_ == VectorUnit::avx512 ? LIBXSMM_X86_AVX512_CORE : LIBXSMM_X86_AVX2;
  if (descriptor != nullptr) libxsmm_generator_gemm_kernel(&generated, descriptor);
  const bool made = generated.last_error == 0 && clear_vectors_at_end(generated);

  if (made) use(generated.code_size + -size_t{generated.code_size} % cache_line_bytes);
  if (mprotect(page, code_ - page, PROT_READ | PROT_EXEC) != 0) return nullptr;
  const auto bare = made ? reinterpret_cast<BareProduct>(generated.generated_code) : nullptr;
  return new (std::nothrow) Kernel{shape, {bare, scaled_product_for(shape)}};
}

}  // namespace shunt
