/* The protocol of a run: assembly, a cold and a warm set-up, and the cold, timed and profiled solves. */
#ifndef AMG_CLI_MEASURE_H
#define AMG_CLI_MEASURE_H

#include "peer/peer.h"
#include "problem/problem.h"
#include "run/machine.h"

/* Collective. Completes the report, status and fault included, and writes the records before the last.
 * With `other`, which is open, it measures that in place of our solver, and closes it. */
void measure(const machine *m, linear_problem *p, peer *other, report *r);

#endif
