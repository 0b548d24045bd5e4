/* The protocol of a run: assembly, a cold and a warm set-up, and the cold, timed and profiled solves. */
#ifndef AMG_CLI_MEASURE_H
#define AMG_CLI_MEASURE_H

#include "cli/machine.h"
#include "problem/poisson.h"

/* Collective. Completes the report, status and fault included, and writes the records before the last. */
void measure(const machine *m, const poisson_problem *problem, report *r);

#endif
