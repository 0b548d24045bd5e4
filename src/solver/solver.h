/* Preconditioned conjugate gradients on one linear system. */
#ifndef AMG_SOLVER_SOLVER_H
#define AMG_SOLVER_SOLVER_H

#include "base/options.h"
#include "kernels/cg.h"
#include "solver/preconditioner.h"

typedef struct {
    cg_outcome outcome;
    int iterations;
    double rhs_norm;
    double residual; /* |b - Ax| / |b|, recomputed from the given matrix */
} solve_result;

/* Optional calls from inside the solver, made on every rank. */
typedef struct {
    void (*level_done)(void *context, const level_view *level);
    void (*iteration_done)(void *context, int iteration, double residual);
    void *context;
} solver_observer;

typedef struct {
    comm *comm;
    const linear_system *system;
    solver_observer observer;
    double rtol;
    int max_it;

    layout layout, given_layout;
    linear_operator a, given; /* `given` reads the caller's own arrays, and only checks the answer */
    preconditioner pc;

    double *x, *r, *p, *q, *sums; /* device */
    cg_state *state, *host_state; /* device, pinned */
    device_graph iteration;
    bool use_graph; /* may be cleared for a solve, to time its parts */

    list history; /* doubles: the relative residual of the last solve, before each iteration and at the end */
} solver;

/* Collective, and ends in agreement: on a fault, the solver is only fit to be destroyed. Borrows the system.
 */
solver *solver_create(comm *c, const linear_system *system, const options *o, solver_observer observer);

/* Collective. Solves from zero into s->x, and allocates no device memory. */
solve_result solver_solve(solver *s, const double *b);

/* Local. Changes to a preconditioner that is positive definite for certain, as a solve does when it must.
 * False if there is nothing to change. */
bool solver_retreat(solver *s);

void solver_destroy(solver *s);

/* Why a solve ended, for people. */
const char *outcome_text(cg_outcome outcome);

/* For solver.c. Records an iteration as a graph, if this solver uses one. */
void cg_capture(solver *s);

#endif
