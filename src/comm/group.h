/* The harness's own traffic: agreement, barriers and results. It is outside the timings and the ledger,
 * and uses host memory. All functions are collective. */
#ifndef AMG_COMM_GROUP_H
#define AMG_COMM_GROUP_H

#include "base/fault.h"
#include "base/host.h"

#include <mpi.h>

/* Local. */
int group_rank(MPI_Comm group);
int group_size(MPI_Comm group);

/* Gives every rank the fault of the lowest rank that has one, and returns its status. */
amgscale_status group_agree(MPI_Comm group, fault *f);

bool group_all(MPI_Comm group, bool mine);
double group_max(MPI_Comm group, double mine);
double group_sum(MPI_Comm group, double mine);
uint64_t group_add(MPI_Comm group, uint64_t mine); /* exact, modulo 2^64 */

/* Replaces each of `count` numbers by its sum over the lower ranks, and gives the sums over all. */
void group_count_off(MPI_Comm group, int64_t *numbers, int64_t *totals, int count);

void group_broadcast(MPI_Comm group, int from, void *item, size_t size);

/* Rank 0 gets everyone's items, in rank order. The others get an empty list. */
list group_gather(MPI_Comm group, const void *items, size_t count, size_t size);

/* Every rank gets one item from each. For the ranks of a node, or a table of row ranges. */
void *group_share(MPI_Comm group, const void *item, size_t size);

/* Sends the items [start[r], start[r + 1]) to each rank r, and returns those that came here, in the order of
 * their senders. Only ranks that have something for each other exchange messages. Each is under 2 GB. */
list group_deliver(MPI_Comm group, const void *items, const size_t *start, size_t size);

/* Between rank 0 and one other. group_take() returns the size, which `room` must allow. */
void group_hand(MPI_Comm group, int to, const void *bytes, size_t size);
size_t group_take(MPI_Comm group, void *bytes, size_t room);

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
