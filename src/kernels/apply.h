/* Products of a matrix and a vector. Each carries the vector update and the dot products that follow it. */
#ifndef AMG_KERNELS_APPLY_H
#define AMG_KERNELS_APPLY_H

#include "kernels/values.h"

enum { UPDATE_TERMS = 3 };

/* A vector times a factor. Without a vector it is zero. */
typedef struct {
    const void *vector;
    double factor;
} term;

/* y = x.factor A x.vector + add[0] + add[1] + add[2], all in one precision.
 * The sums are y.dot[0], y.dot[1] and y.y. A vector in `add` may be y itself; x may not. */
typedef struct {
    term x, add[UPDATE_TERMS];
    void *y;
    const void *dot[2];
} update;

typedef struct {
    update u;
    row_set rows;
    slices s;                        /* for slice_product */
    const amg_local *start, *column; /* for row_product */
    const void *value;
    const float *shift; /* added to the diagonal: of FIXED16 values, and of a product by differences */
} apply_args;

typedef apply_args slice_product_64_args, slice_product_32_args, row_product_64_args, row_product_32_args,
    slice_product_16_args, row_product_16_args, slice_product_narrow_args, row_product_narrow_args,
    slice_product_wide_args, row_product_wide_args, combine_64_args, combine_32_args;

#define REAL double
#define VALUE double
#define DIFFERENCES false
#define TYPED(name) name##_64
#define TYPED_KERNEL(name) name##_64_kernel
#include "kernels/apply_typed.h"

#define REAL double
#define VALUE float
#define DIFFERENCES false
#define TYPED(name) name##_wide
#define TYPED_KERNEL(name) name##_wide_kernel
#include "kernels/apply_typed.h"

#define REAL float
#define VALUE float
#define DIFFERENCES true
#define TYPED(name) name##_narrow
#define TYPED_KERNEL(name) name##_narrow_kernel
#include "kernels/apply_typed.h"

#define REAL float
#define VALUE int16_t
#define DIFFERENCES false
#define TYPED(name) name##_16
#define TYPED_KERNEL(name) name##_16_kernel
#include "kernels/apply_typed.h"

#define REAL float
#define VALUE float
#define DIFFERENCES false
#define TYPED(name) name##_32
#define TYPED_KERNEL(name) name##_32_kernel
#include "kernels/apply_typed.h"

#endif
