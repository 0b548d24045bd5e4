#include "comm/comm.h"

#include "comm/group.h"
#include "comm/watch.h"

#include <stdlib.h>

comm *comm_create(MPI_Comm parent, MPI_Comm node, device *d, bool gpu_aware) {
    comm *c = HOST_NEW(comm, 1);
    c->device = d;
    c->gpu_aware = gpu_aware;
    MPI_Comm_dup(parent, &c->mpi);
    MPI_Comm_set_name(c->mpi, "amgscale solver");
    MPI_Comm_rank(c->mpi, &c->rank);
    MPI_Comm_size(c->mpi, &c->size);
    MPI_Comm_size(node, &c->node_size);
    c->node_ranks = HOST_NEW(int, c->node_size);
    MPI_Allgather(&c->rank, 1, MPI_INT, c->node_ranks, 1, MPI_INT, node);
    c->verifier = verifier_create(parent, d);
    return c;
}

void comm_destroy(comm *c) {
    if (!c) return;
    for (int i = 0; i < 2; i++) device_free_pinned(c->device, c->staging[i].memory);
    pattern_log_free(&c->patterns);
    verifier_free(&c->verifier);
    transfer_free(&c->transfer);
    free(c->node_ranks);
    MPI_Comm_free(&c->mpi);
    free(c);
}

static void book_collectives(comm *c, int calls, double start) {
    ledger_add(&c->device->ledger, COUNT_REDUCTIONS, calls);
    comm_waited(c, start);
}

amgscale_status comm_agree(comm *c) {
    fault *f = &c->device->fault;
    if (c->size > 1 && !c->failed) {
        double start = host_seconds();
        book_collectives(c, group_agree(c->mpi, f) ? 2 : 1, start);
    }
    c->failed = f->status != AMGSCALE_OK;
    return f->status;
}

site comm_site(const comm *c) {
    const ledger *l = &c->device->ledger;
    buffer_kind buffers = !c->device->backend.separate_memory ? BUFFERS_HOST
                          : c->gpu_aware                      ? BUFFERS_DEVICE
                                                              : BUFFERS_STAGED;
    return (site){c->exchanges_made, phase_names[l->phase],    operation_names[l->operation], l->level,
                  buffers,           l->operation == OP_OUTPUT};
}

void comm_blame(comm *c, bad_message bad) {
    if (!bad.bytes) return;
    c->corrupt = bad;
    c->device->fault = (fault){0}; /* any other may come from the bad data, and is this rank's alone */
    bad_message_fault(&bad, &c->device->fault);
    c->failed = true;
}

amgscale_status comm_verify(comm *c) {
    if (c->size > 1 && !c->failed) comm_blame(c, verify_compare(&c->verifier, comm_site(c)));
    return c->device->fault.status;
}

static void reduce(comm *c, double *values, int count, MPI_Op op) {
    if (c->size == 1 || c->failed) return;
    double start = host_seconds();
    const transfer reduction = {comm_site(c), "a reduction"};
    watch_enter(&reduction);
    MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, op, c->mpi);
    watch_leave();
    book_collectives(c, 1, start);
}

void comm_sum(comm *c, double *values, int count) { reduce(c, values, count, MPI_SUM); }

MPI_Request comm_sum_begin(comm *c, double *values, int count) {
    MPI_Request request = MPI_REQUEST_NULL;
    if (c->size == 1 || c->failed) return request;
    double start = host_seconds();
    MPI_Iallreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, MPI_SUM, c->mpi, &request);
    book_collectives(c, 1, start);
    return request;
}

/* Also after a fault: every rank has begun the sum, and MPI must let go of the values. */
void comm_sum_end(comm *c, MPI_Request *request) {
    if (*request == MPI_REQUEST_NULL) return;
    const transfer reduction = {comm_site(c), "a reduction"};
    device_timeline_idle(c->device, true);
    watch_enter(&reduction);
    MPI_Wait(request, MPI_STATUS_IGNORE);
    watch_leave();
    device_timeline_idle(c->device, false);
}

double comm_max(comm *c, double value) {
    reduce(c, &value, 1, MPI_MAX);
    return value;
}

void comm_read_sums(comm *c, double *sums, int count) {
    device_read_sums(c->device, sums, count);
    comm_sum(c, sums, count);
}

partition partition_create(comm *c, amg_local own_rows) {
    partition p = {HOST_NEW(amg_global, c->size + 1), c->size};
    if (c->failed) return p;
    p.first[c->rank + 1] = own_rows;
    if (c->size > 1) {
        double start = host_seconds();
        MPI_Allgather(MPI_IN_PLACE, 1, MPI_INT64_T, p.first + 1, 1, MPI_INT64_T, c->mpi);
        book_collectives(c, 1, start);
    }
    for (int rank = 0; rank < c->size; rank++) p.first[rank + 1] += p.first[rank];
    return p;
}

void partition_free(partition *p) {
    free(p->first);
    *p = (partition){0};
}

int partition_active_ranks(const partition *p) {
    int active = 0;
    for (int rank = 0; rank < p->ranks; rank++) active += p->first[rank + 1] > p->first[rank];
    return active;
}
