/* The model problems of docs/problems.md. */
#ifndef AMG_PROBLEM_POISSON_H
#define AMG_PROBLEM_POISSON_H

#include "base/options.h"
#include "kernels/poisson.h"
#include "matrix/matrix.h"

typedef struct {
    poisson_model model; /* for no rank in particular */
    int ranks;
    amg_global unknowns, nonzeros;
    amg_local most_rows, most_entries; /* on one rank */
} poisson_problem;

/* Local, and needs neither MPI nor a device. Resolves `o->grid`, and refuses sizes that overflow. */
bool poisson_describe(poisson_problem *p, options *o, int ranks, fault *f);

/* Collective, and ends in agreement. */
linear_system poisson_assemble(comm *c, const poisson_problem *p);

/* Collective. The largest nodal error of `x` (device), or NaN where the solution is not known. */
double poisson_error(comm *c, const poisson_problem *p, const double *x);

#endif
