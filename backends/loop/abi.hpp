// What code from the compiler plugin and libshunt.so know of each other. Programs keep these layouts for as
// long as they are not rebuilt, so a released one never changes: a new layout takes new symbols.
#pragma once

#include <array>
#include <cstdint>

namespace shunt::loop {

// A place in the program's source. The strings last only as long as their library stays loaded.
struct Source {
  const char* file;
  const char* function;
  int32_t line;  // 0 if it is not known
};

// How an operand lies in memory. Element (i, j) is at base + i * stride[0] + j * stride[1], in bytes. With a
// `table`, `base` is an offset, and is added to the pointer at table + i * table_stride[0] + j *
// table_stride[1]. At most one table_stride is not 0, and the stride beside it is 0. A vector has an
// extent[1] of 1, and a scalar has both. No extent is below 1. Strides can be anything at all.
struct View {
  intptr_t base;
  std::array<int64_t, 2> extent, stride;
  const char* table;
  std::array<int64_t, 2> table_stride;
};

enum class Use : uint8_t {
  covered,  // lies inside a `written` view or in memory of the plugin's own, and needs no check for overlap
  read,     // must not overlap a `written` view
  written,  // must overlap neither itself, nor another view that is not `covered`
};

struct Role {
  Use use;
  uint8_t element_bytes;  // views that no step names may hold any type
};

namespace flag {
inline constexpr uint8_t upper = 1;          // a triangle has the elements with j >= i, and otherwise j <= i
inline constexpr uint8_t unit_diagonal = 2;  // A's diagonal is never read, nor its empty row's pointer
inline constexpr uint8_t overwrites = 4;     // C is not read. Otherwise a beta of 0 keeps its NaNs.
inline constexpr uint8_t out_of_place = 8;   // trmm and trmv: C = beta C + alpha A B
}  // namespace flag

inline constexpr int8_t no_view = -1;

// One call. `routine` is a name of the routine table without its precision, which is s or d as C's elements
// have 4 or 8 bytes. The views are in the orientation of these formulas, so no step has a side or a
// transpose:
//
//   gemm   C = beta C + alpha A B             gemv  c = beta c + alpha A b
//   symm   the same, from A's triangle        symv  the same, from A's triangle
//   syrk   C = beta C + alpha A A'            syr   C = C + alpha a a'          (both: C's triangle)
//   syr2k  C = beta C + alpha (A B' + B A')   ger   C = C + alpha a b'
//   trmm   C = alpha A C                      trmv  c = alpha A c
//   trsm   C = alpha inverse(A) C             trsv  c = alpha inverse(A) c
//   dot    c = beta c + alpha a' b            axpy  c = c + alpha a             scal  c = alpha c
//   csr_mv c[i] = beta c[i] + alpha sum of A[p] b[column[p]] for p from starts[i] up to starts[i + 1]
//
// For csr_mv, `starts` has one more element than c. The views `a` and `columns` have the address of p = 0,
// and `b` that of column 0, whether or not those exist. Their extents and roles' uses mean nothing: the
// runtime finds what is reached, and checks it. Both arrays of integers are taken as signed, and a negative
// one is declined.
struct Step {
  const char* routine;
  const char* name;  // the operator that was recognised, for reports
  Source source;
  uint8_t flags;
  int8_t c, a, b, starts, columns;
};

// A loop nest: its steps run in order, once each, with code of the program's own between them.
struct Site {
  const Role* roles;  // one for each view
  const Step* steps;
  uint8_t view_count, step_count;
};

inline constexpr int most_views = 48, most_steps = 16;

// The program's stack holds this for the runtime from begin to end.
struct alignas(16) Run {
  std::array<char, 64> bytes;
};

}  // namespace shunt::loop

// Generated code refers to these weakly, so it links and runs without Shunt.
extern "C" {

// What opening the engine would still cost, and 0 once it is open or a setting asks for it. A nest that would
// save less than this takes its saving off, with relaxed loads and stores, and runs as it was written.
extern double shunt_loop_debt_ns;

// False, with nothing changed, if the nest is to run as it was written. After true, nothing can fail.
bool shunt_loop_begin(shunt::loop::Run* run, const shunt::loop::Site* site, const shunt::loop::View* views,
                      double flops) noexcept;
// `alpha` is not 0. `beta` is 1 where the formula has none.
void shunt_loop_step(shunt::loop::Run* run, int32_t step, double alpha, double beta) noexcept;
void shunt_loop_end(shunt::loop::Run* run) noexcept;

// Stands before flang's _FortranAMatmul* or, if `is_transposed`, _FortranAMatmulTranspose*, and takes its
// three descriptors. If true, it has allocated and filled the result as they would.
bool shunt_loop_matmul(const shunt::loop::Source* source, void* result, const void* a, const void* b,
                       bool is_transposed) noexcept;

// Begins a deferred region, unless it could not gain or one of the `routines` that it calls is not Shunt's,
// and so would not wait for the queue. After true, the program calls shunt_defer_end.
bool shunt_region_begin(const void* const* routines, int32_t count) noexcept;

// Not 0 while a report is wanted. Then shunt_probe is called right before each of the program's own BLAS
// calls.
extern int32_t shunt_probes_wanted;
void shunt_probe(const shunt::loop::Source* source) noexcept;
}
