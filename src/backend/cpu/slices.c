/* Products with sliced matrices, a whole slice at a time, in loops that compilers turn into vector code. */
#include "backend/cpu/tuned.h"
#include "kernels/apply.h"

enum { GROUP = 8 };

#define FOR_SLICE(lane) for (ptrdiff_t lane = 0; (lane) < SLICE_ROWS; (lane)++)

/* The rows of a slice: those listed or, without a list, consecutive ones. Whether there is a list is a
 * constant wherever these are inlined. */
typedef struct {
    const amg_local *list;
    ptrdiff_t first;
} slice_rows;

AMG_KERNEL ptrdiff_t row_of(slice_rows rows, ptrdiff_t lane) {
    return rows.list ? rows.list[lane] : rows.first + lane;
}

AMG_KERNEL bool are_consecutive(const amg_local *list) {
    amg_local differences = 0;
    FOR_SLICE (lane) differences |= (list[lane] - (amg_local)lane) ^ list[0];
    return !differences;
}

#define REAL double
#define VALUE double
#define TO_REALS(values) (values)
#define TYPED(name) name##_64
#define TYPED_KERNEL(name) name##_64_kernel
#include "backend/cpu/slices_typed.h"

#define REAL float
#define VALUE float
#define TO_REALS(values) (values)
#define TYPED(name) name##_32
#define TYPED_KERNEL(name) name##_32_kernel
#include "backend/cpu/slices_typed.h"

#define REAL float
#define VALUE int16_t
#define TO_REALS(v) ((reals_16){v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7]})
#define TYPED(name) name##_16
#define TYPED_KERNEL(name) name##_16_kernel
#include "backend/cpu/slices_typed.h"
