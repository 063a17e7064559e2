/* What programs have been compiled against. Add to it, and change nothing. */
#include <shunt.h>
#include <stddef.h>

const char* shunt_version(void);
shunt_status shunt_set_policy(const char*);
shunt_status shunt_set_threads(int);
shunt_status shunt_defer_begin(void);
shunt_status shunt_defer_end(void);
shunt_status shunt_matrix_create(const shunt_csr*, shunt_matrix**);
shunt_status shunt_matrix_destroy(shunt_matrix*);
shunt_status shunt_matrix_view(const shunt_matrix*, shunt_csr*);
shunt_status shunt_matrix_update(shunt_matrix*, const void*);
shunt_status shunt_matrix_expect(shunt_matrix*, shunt_operation, shunt_layout, int64_t, int64_t);
shunt_status shunt_matrix_mv(const shunt_matrix*, shunt_operation, const void*, const void*, const void*, void*);
shunt_status shunt_matrix_mm(const shunt_matrix*, shunt_operation, shunt_layout, int64_t, const void*,
                             const void*, int64_t, const void*, void*, int64_t);
shunt_status shunt_matrix_product(const shunt_matrix*, const shunt_matrix*, shunt_matrix**);
shunt_status shunt_csr_mv(const shunt_csr*, shunt_operation, const void*, const void*, const void*, void*);

#define HOLDS(claim) _Static_assert(claim, #claim)
HOLDS(SHUNT_OK == 0 && SHUNT_BAD_ARGUMENT == 1 && SHUNT_UNAVAILABLE == 2);
HOLDS(SHUNT_FLOAT == 0 && SHUNT_DOUBLE == 1 && SHUNT_COMPLEX_FLOAT == 2 && SHUNT_COMPLEX_DOUBLE == 3);
HOLDS(SHUNT_GENERAL == 0 && SHUNT_SYMMETRIC_LOWER == 1 && SHUNT_SYMMETRIC_UPPER == 2);
HOLDS(SHUNT_HERMITIAN_LOWER == 3 && SHUNT_HERMITIAN_UPPER == 4);
HOLDS(SHUNT_PLAIN == 0 && SHUNT_TRANSPOSED == 1 && SHUNT_CONJUGATE_TRANSPOSED == 2);
HOLDS(SHUNT_COLUMN_MAJOR == 0 && SHUNT_ROW_MAJOR == 1);
HOLDS(sizeof(shunt_status) == 4 && sizeof(shunt_operation) == 4 && sizeof(shunt_layout) == 4);

#define FIELD(offset, type, name) \
  HOLDS(offsetof(shunt_csr, name) == offset && _Generic((shunt_csr){0}.name, type: 1, default: 0))
FIELD(0, shunt_precision, precision);
FIELD(4, shunt_structure, structure);
FIELD(8, int, index_bits);
FIELD(12, int, base);
FIELD(16, int64_t, rows);
FIELD(24, int64_t, columns);
FIELD(32, int64_t, entries);
FIELD(40, const void*, row_starts);
FIELD(48, const void*, column_indices);
FIELD(56, const void*, values);
HOLDS(sizeof(shunt_csr) == 64);
