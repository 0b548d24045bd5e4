/* The search space of GMRES and GCR: directions Z, and an orthonormal basis V of what A makes of them. */
#ifndef AMG_SOLVER_BASIS_H
#define AMG_SOLVER_BASIS_H

#include "comm/comm.h"
#include "kernels/krylov.h"

typedef struct {
    amg_local rows;
    vector_block v, z;  /* device; z has room for ghosts */
    double *partials;   /* device */
    double *numbers;    /* device: AMG_SUMS sums, then a factor for each vector */
    double *seen;       /* the host's copy of those */
    double *triangle;   /* host: R, by columns, with A Z = (V, rotated in GMRES) R */
    double *projection; /* host: of the first residual on those same vectors */
    double *cosine, *sine;
    double *skew; /* host: an estimate of V^T V - I, by columns, above the diagonal */
} basis;

/* Local. Room for `directions` directions. */
basis basis_create(device *d, amg_local rows, amg_local columns, int directions);
void basis_free(device *d, basis *b);

static inline double *block_vector(vector_block block, int j) { return block.first + j * block.stride; }
static inline double *basis_column(const basis *b, int j) { return b->triangle + (size_t)j * b->v.count; }

/* Of numbers on the host, such as a column. */
static inline double norm_of(const double *values, int count) {
    double norm = 0;
    for (int i = 0; i < count; i++) norm = hypot(norm, values[i]);
    return norm;
}

/* Local. Leaves this rank's part of V^T w in `dots` (device), for some of the basis's vectors. */
void basis_dots(device *d, const basis *b, vector_block v, const double *w, double *dots);

/* Collective. One pass of classical Gram-Schmidt: takes from vector j of V its parts along those before it,
 * and adds their sizes to `column`. Returns the sums of multi_update_kernel(), with `r` (device; optional).
 */
const double *basis_orthogonalise(comm *c, basis *b, int j, const double *r, double *column);

/* Local. After such a pass: an estimate of the largest cosine between vector j and those before it. */
double basis_estimate_skew(basis *b, int j);

/* Local. x += Z R^-1 projection, over the first `count` directions. */
void basis_correct(device *d, basis *b, int count, double *x);

#endif
