/* Entries in any order and from any rank, gathered into the rows of their owners. */
#ifndef AMG_PROBLEM_PILE_H
#define AMG_PROBLEM_PILE_H

#include "problem/owners.h"
#include "problem/rows.h"

typedef struct {
    amg_global row, column; /* from zero */
    double value;
} matrix_entry;

/* Starts with its first two fields set, and the others zero. It takes memory only for what has arrived. */
typedef struct {
    MPI_Comm group;
    const partition *owners;
    size_t count, capacity;
    amg_local *row;
    amg_global *column;
    double *value;
} pile;

/* Collective. A fault is this rank's alone, and later calls still take part. */
void pile_add(pile *p, const matrix_entry *entries, size_t count, fault *f);

/* Collective, and all ranks return the same fault. Frees the pile, also then. The rows are not yet tidy. */
amgscale_status pile_into_rows(pile *p, host_rows *a, fault *f);

#endif
