/* Predicts the memory that a rank needs, without allocating any. Local. */
#ifndef AMG_RUN_FOOTPRINT_H
#define AMG_RUN_FOOTPRINT_H

#include "problem/poisson.h"

typedef struct {
    double arrays;       /* the peak of the solver's arrays, wherever the back end keeps them */
    double least_arrays; /* a run with less room than this cannot finish */
    double device, host; /* the two peaks as a run reports them */
} footprint;

/* For a rank with these rows and entries of A. The back end in `o` must not be auto. */
footprint footprint_of(const options *o, int ranks, rank_size size);

#endif
