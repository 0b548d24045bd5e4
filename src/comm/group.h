/* The harness's own traffic: agreement, barriers and results. It is outside the timings and the ledger,
 * and uses host memory. All functions are collective. */
#ifndef AMG_COMM_GROUP_H
#define AMG_COMM_GROUP_H

#include "base/fault.h"
#include "base/host.h"

#include <mpi.h>

/* Gives every rank the fault of the lowest rank that has one, and returns its status. */
amgscale_status group_agree(MPI_Comm group, fault *f);

bool group_all(MPI_Comm group, bool mine);
double group_max(MPI_Comm group, double mine);
double group_sum(MPI_Comm group, double mine);

/* Rank 0 gets everyone's items, in rank order. The others get an empty list. */
list group_gather(MPI_Comm group, const void *items, size_t count, size_t size);

/* Every rank gets one item from each. For the ranks of a node. */
void *group_share(MPI_Comm group, const void *item, size_t size);

/* Streams everyone's bytes through rank 0, which holds one block at a time.
 * `produce` fills a block and returns its size, or 0 at the end. `consume` runs on rank 0. */
typedef struct {
    size_t block_bytes;
    size_t (*produce)(void *context, void *block);
    void (*consume)(void *context, const void *block, size_t bytes);
    void *context;
} funnel;

void group_funnel(MPI_Comm group, funnel f);

#endif
