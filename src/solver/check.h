/* The stopping rule of every solver: |b - Ax| <= rtol |b|, recomputed in fp64 from the given matrix. */
#ifndef AMG_SOLVER_CHECK_H
#define AMG_SOLVER_CHECK_H

#include "kernels/cg.h"
#include "matrix/operator.h"

typedef struct {
    cg_outcome outcome;
    int iterations;
    double rhs_norm;
    double residual; /* the true one, over |b| */
} solve_result;

/* It reads the caller's own arrays, so it shares no conversion with the solver. */
typedef struct {
    layout layout;
    linear_operator a;
} residual_check;

/* Local. `check` must not move, and borrows the matrix. */
void check_create(device *d, residual_check *check, const matrix *a);
void check_free(device *d, residual_check *check);

/* Collective. r = b, and returns its norm, or NaN if b is not zero but too small to be squared. */
double copy_with_norm(comm *c, amg_local rows, const double *b, double *r);

/* Collective. r = b - A x, and returns its norm. Overwrites the ghosts of x. */
double check_residual(comm *c, const residual_check *check, const double *b, double *x, double *r);

/* Local. Corrects the outcome that a method claimed, by the norm of the true residual. If that is too large,
 * but half of what it was at the last check, the outcome is CG_RUNNING: the method should go on. A method
 * that asked only for a restart goes on if the residual fell at all. */
void check_judge(solve_result *result, double norm, double rtol, int max_it);

/* Why a solve ended, for people. */
const char *outcome_text(cg_outcome outcome);

#endif
