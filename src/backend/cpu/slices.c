/* Products with slices, a whole one at a time, and with compressed rows, in vector instructions. */
#include "backend/cpu/tuned.h"
#include "kernels/apply.h"

enum { GROUP = 8, GROUPS = SLICE_ROWS / GROUP };

typedef int32_t whole_numbers __attribute__((vector_size(GROUP * sizeof(int32_t))));

/* Initialisers of a vector. Built from single loads, it costs less than with the processor's own gather. */
#define EACH_LANE(F, ...)                                                                                    \
    {                                                                                                        \
        F(0, __VA_ARGS__), F(1, __VA_ARGS__), F(2, __VA_ARGS__), F(3, __VA_ARGS__), F(4, __VA_ARGS__),       \
            F(5, __VA_ARGS__), F(6, __VA_ARGS__), F(7, __VA_ARGS__)                                          \
    }
#define AT_INDEX(lane, x, index) (x)[(index)[lane]]
#define AT_HALVES(lane, x, low, high) (x)[(low)[lane] | (high)[lane] << 16]
#define GATHER(x, index) EACH_LANE(AT_INDEX, x, index)
#define GATHER_WIDE(x, low, high) EACH_LANE(AT_HALVES, x, low, high)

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
#define DIFFERENCES false
#define TYPED(name) name##_64
#define TYPED_KERNEL(name) name##_64_kernel
#include "backend/cpu/slices_typed.h"

#define REAL double
#define VALUE float
#define TO_REALS(values) __builtin_convertvector(values, reals_wide)
#define DIFFERENCES false
#define TYPED(name) name##_wide
#define TYPED_KERNEL(name) name##_wide_kernel
#include "backend/cpu/slices_typed.h"

#define REAL float
#define VALUE float
#define TO_REALS(values) (values)
#define DIFFERENCES true
#define TYPED(name) name##_narrow
#define TYPED_KERNEL(name) name##_narrow_kernel
#include "backend/cpu/slices_typed.h"

#define REAL float
#define VALUE float
#define TO_REALS(values) (values)
#define DIFFERENCES false
#define TYPED(name) name##_32
#define TYPED_KERNEL(name) name##_32_kernel
#include "backend/cpu/slices_typed.h"

#define REAL float
#define VALUE int16_t
#define TO_REALS(v)                                                                                          \
    __builtin_convertvector((whole_numbers){v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7]}, reals_16)
#define DIFFERENCES false
#define TYPED(name) name##_16
#define TYPED_KERNEL(name) name##_16_kernel
#include "backend/cpu/slices_typed.h"
