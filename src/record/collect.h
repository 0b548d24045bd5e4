/* Gathers a run's figures into the report on rank 0. All functions are collective over `group`. */
#ifndef AMG_RECORD_COLLECT_H
#define AMG_RECORD_COLLECT_H

#include "peer/peer.h"
#include "problem/problem.h"
#include "record/report.h"
#include "solver/solver.h"

/* Local. What the report says of a problem that is loaded. */
void collect_problem(report *r, const linear_problem *p);

/* Local. Takes the fault of a communicator that has failed. */
void collect_failure(report *r, const comm *c);

/* Replaces the report's message patterns by those logged so far. */
void collect_patterns(report *r, MPI_Comm group, const pattern_log *log);

/* The shape of the solver's levels, and the residuals of its last solve. */
void collect_levels(report *r, MPI_Comm group, const solver *s);
void collect_peer_levels(report *r, MPI_Comm group, const peer *p);

/* The counters and times, and the summaries that follow from them. Needs the levels first. */
void collect_results(report *r, MPI_Comm group, const ledger *l, const rank_result *mine,
                     const double *solve_seconds);

#endif
