/* The timed steps of a run. measure() takes them in the order of its protocol, and an application in its own.
 * All are collective unless they say otherwise. Between steps, the ledger is on the output phase. */
#ifndef AMG_RUN_STEPS_H
#define AMG_RUN_STEPS_H

#include "peer/peer.h"
#include "problem/problem.h"
#include "record/dump.h"
#include "run/machine.h"
#include "solver/solver.h"

typedef struct {
    const machine *machine;
    device *device;
    report *report;
    linear_system system;
    peer *peer;  /* the solver is this, or else ... */
    solver *own; /* ... this, from set-up on */
    dump dump;
    double began, last_progress;
    double phase_began;
    rank_result mine;
} run;

/* Local. `x` must not move, and borrows the other two. The end frees its solver and its system. */
void run_begin(run *x, const machine *m, report *r);
void run_end(run *x);

/* Refuses options that this machine cannot follow. All ranks return the same fault. */
amgscale_status run_check_options(const machine *m, const options *o, fault *f);

/* Adds to the report what is known before any work. */
void run_describe(run *x, const linear_problem *p);

/* Local. A line on standard error, if that is asked for and the run has been silent for a while. */
void run_progress(run *x, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Local. For output in the middle of a phase. Stopping returns the seconds since the start. */
double run_stop_clock(run *x);
void run_start_clock(run *x, bool by_level);

/* The caller makes x->system between these two. */
void run_begin_assembly(run *x);
void run_end_assembly(run *x);

/* Adds its time to `seconds`. */
void run_set_up(run *x, ledger_phase phase, solver_observer observer, double *seconds);
void run_tear_down(run *x);

/* With the system's own b. */
solve_result run_solve(run *x, ledger_phase phase, double *seconds);

/* Computes the residual once more, from checked messages. */
void run_confirm(run *x, solve_result *result);

/* Local. Gives the report its outcome. */
void run_conclude(run *x, solve_result result);

/* These two complete the report. The first needs the solver. `solve_seconds` has a time for each of --solves.
 */
void run_study_levels(run *x);
void run_collect(run *x, const double *solve_seconds);

#endif
