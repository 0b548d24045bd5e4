/* The system that a run solves, whatever its source. A row's key is its number in the source's own order,
 * from zero, so the keys lead from the ranks' rows back to that order. */
#ifndef AMG_PROBLEM_PROBLEM_H
#define AMG_PROBLEM_PROBLEM_H

#include "problem/poisson.h"

/* Starts zeroed. */
typedef struct {
    /* After problem_load(). */
    amg_global unknowns, nonzeros;
    rank_size own, largest;
    int place[3]; /* of this rank in the process grid */

    poisson_problem poisson; /* for this folder */
} linear_problem;

/* Local and quick. Resolves the options that depend on the ranks, and refuses those that do not fit. */
bool problem_describe(linear_problem *p, options *o, int ranks, fault *f);

/* Collective, and all ranks return the same fault. Does what needs no device, which can take long. */
amgscale_status problem_load(linear_problem *p, const options *o, MPI_Comm group, fault *f);

/* Collective, and ends in agreement. Once only. */
linear_system problem_assemble(comm *c, linear_problem *p);

/* Collective. The largest error of `x` (device), or NaN where the solution is not known. */
double problem_error(comm *c, const linear_problem *p, const double *x);

void problem_free(linear_problem *p);

#endif
