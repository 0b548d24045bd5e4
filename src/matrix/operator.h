/* A matrix ready for products with vectors: a layout, and values in one precision. */
#ifndef AMG_MATRIX_OPERATOR_H
#define AMG_MATRIX_OPERATOR_H

#include "kernels/apply.h"
#include "matrix/layout.h"

typedef struct {
    const layout *layout; /* borrowed; operators of different precisions share one */
    amg_precision precision;
    void *slice_value[LAYOUT_PARTS];
    void *row_value;
    bool borrows_values; /* of the layout's compressed rows */
    library_product library;
} linear_operator;

/* Local. Stores the layout's entries, scaled and rounded. */
linear_operator operator_create(device *d, const layout *l, entry_scaling scaling, amg_precision precision);
void operator_free(device *d, linear_operator *op);

/* Collective. Carries out `u`, and leaves this rank's part of its dot products in `sums` (device).
 * Overwrites the ghosts of x. With a transposed layout it is y that has ghosts, and there are no dots. */
void operator_apply(comm *c, const linear_operator *op, update u, double *sums);

/* Local. The same with the identity for the matrix. */
void vector_combine(device *d, amg_local rows, amg_precision precision, update u, double *sums);

#endif
