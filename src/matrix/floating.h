/* The floating parts of a symmetric matrix. Each is singular, or only the rounding of its entries keeps it
 * from being so. All functions are collective, unless they say otherwise. */
#ifndef AMG_MATRIX_FLOATING_H
#define AMG_MATRIX_FLOATING_H

#include "kernels/floating.h"
#include "matrix/matrix.h"

/* All zero if there are none. The arrays are in device memory. */
typedef struct {
    amg_local count;
    amg_local *part;
    part_factors *factors;
    part_sum_args sums;
    double *row_sum; /* NULL if all are zero but for fp64's own rounding */
    double rounding; /* the most that fp64 leaves of the sum of a part's entries, on any level */
    bool deflated;   /* some part is not singular */
} floating_parts;

/* Local. For each row, the first that this rank's own links connect it to. */
amg_local *connected_roots(device *d, csr a);

/* Ends in agreement. */
floating_parts floating_find(comm *c, const matrix *a, const amg_key *key);

/* Local. Adds the row sums to the diagonal, times `sign`. With -1, each part becomes exactly singular. */
void floating_shift_diagonal(device *d, const floating_parts *f, csr a, double sign);

/* Adds to `x` the constants that leave no sum in the residual `r` of a part that is not singular. */
void floating_shift(comm *c, const floating_parts *f, const double *r, double *x);

/* Takes each part's mean out of `r`, or only those of singular parts. */
typedef struct {
    double left, removed; /* norms; the second is of the singular parts' means */
    double mean;          /* the root mean square of those */
} removed_means;

removed_means floating_remove_means(comm *c, const floating_parts *f, double *r, bool only_singular);

/* `y` is the product of `x` with the singular matrix. Makes it that with the given one, deflated by the
 * constants. */
void floating_deflate(comm *c, const floating_parts *f, const double *x, double *y);

/* Local. */
void floating_free(device *d, floating_parts *f);

#endif
