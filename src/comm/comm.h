/* The solver's communicator. Every call is booked on the device's ledger, and all are collective unless they
 * say otherwise. On one rank they make no MPI call. */
#ifndef AMG_COMM_COMM_H
#define AMG_COMM_COMM_H

#include "backend/device.h"
#include "comm/patterns.h"
#include "comm/verify.h"

#include <mpi.h>

typedef struct {
    MPI_Comm mpi;
    int rank, size;
    device *device;
    bool gpu_aware; /* device buffers go to MPI as they are */
    bool failed;    /* all ranks share the device's fault, so collective calls do nothing */

    int node_size, *node_ranks; /* the ranks on this node, in ascending order */
    int routes_made;
    int64_t exchanges_made;
    transfer transfer;        /* of the present exchange */
    pinned_buffer staging[2]; /* outgoing, incoming */
    pattern_log patterns;
    verifier verifier;   /* checks nothing until its mode is set */
    bad_message corrupt; /* the one that failed the run */
} comm;

/* `node` holds the ranks of `parent` that share this node. Borrows the device. */
comm *comm_create(MPI_Comm parent, MPI_Comm node, device *d, bool gpu_aware);
void comm_destroy(comm *c);

/* Gives every rank the fault of the lowest rank that has one, and returns its status.
 * Call it between allocating a buffer and exchanging through it. */
amgscale_status comm_agree(comm *c);

/* Compares the messages that the verifier has noted with their checksums. A bad one becomes everyone's fault.
 * With VERIFY_AT_ONCE, each exchange ends in this call. */
amgscale_status comm_verify(comm *c);

/* Local. Fails the communicator if there is a bad message. All ranks must give the same one. */
void comm_blame(comm *c, bad_message bad);

/* Reductions in place, on the host. */
void comm_sum(comm *c, double *values, int count);
double comm_max(comm *c, double value);

/* The sum in two halves, with other work between them. Until the end, `values` belongs to MPI. */
MPI_Request comm_sum_begin(comm *c, double *values, int count);
void comm_sum_end(comm *c, MPI_Request *request);

/* The first `count` of the device's sums, added over the ranks. */
void comm_read_sums(comm *c, double *sums, int count);

/* Who owns which rows: rank r has [first[r], first[r + 1]). The only table that grows with the ranks. */
typedef struct {
    amg_global *first;
    int ranks;
} partition;

partition partition_create(comm *c, amg_local own_rows);
void partition_free(partition *p);              /* local */
int partition_active_ranks(const partition *p); /* local */
static inline amg_global partition_total(const partition *p) { return p->first ? p->first[p->ranks] : 0; }

/* Local. Where this rank is, by the ledger. */
site comm_site(const comm *c);

/* For the files of this folder: books the time since `start` as spent in a collective call. */
static inline void comm_waited(comm *c, double start) {
    if (c->device->timeline.running)
        ledger_current(&c->device->ledger)->wait_seconds += host_seconds() - start;
}

#endif
