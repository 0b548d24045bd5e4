/* A matrix ready for products with vectors: a layout, and values in one precision. */
#ifndef AMG_MATRIX_OPERATOR_H
#define AMG_MATRIX_OPERATOR_H

#include "kernels/apply.h"
#include "matrix/layout.h"

typedef struct {
    const layout *layout;    /* borrowed; operators of different precisions share one */
    amg_precision precision; /* of the vectors */
    amg_precision stored;    /* of the values */
    float *shift;            /* of the diagonal, with FIXED16 values or differences */
    bool differences;        /* as in kernels/apply_typed.h */
    void *value;             /* in the layout's format */
    void *border_value;      /* in the precision of the vectors */
    bool borrows_values;     /* of the layout's compressed rows */
    library_product library;
} linear_operator;

/* Local. Stores the layout's entries, scaled and rounded. */
linear_operator operator_create(device *d, const layout *l, entry_scaling scaling, amg_precision precision);
/* Local. The same with values in FP32 or FP64, no wider than the vectors. A library takes those of the
 * vectors. */
linear_operator operator_create_rounded(device *d, const layout *l, entry_scaling scaling,
                                        amg_precision stored, amg_precision precision);
/* Local. The same for a square matrix that `scale` takes to a unit diagonal. Vectors in fp32 get FIXED16
 * values, unless a library multiplies. kernels/values.h explains `flat`. */
linear_operator operator_create_unit(device *d, const layout *l, const double *scale, bool flat,
                                     amg_precision precision);

/* Local. A square matrix in fp32, for products by differences. */
linear_operator operator_create_narrow(device *d, const layout *l);

void operator_free(device *d, linear_operator *op);

/* Collective. Carries out `u`, and leaves this rank's part of its dot products in `sums` (device).
 * y.y may err on the large side unless the layout has compressed rows.
 * Overwrites the ghosts of x. With a transposed layout it is y that has ghosts, and there are no dots. */
void operator_apply(comm *c, const linear_operator *op, update u, double *sums);

/* Local. The same with the identity for the matrix. */
void vector_combine(device *d, amg_local rows, amg_precision precision, update u, double *sums);

#endif
