#include "comm/group.h"

#include <limits.h>
#include <stdlib.h>

static int rank_in(MPI_Comm group) {
    int rank = 0;
    MPI_Comm_rank(group, &rank);
    return rank;
}

static int size_of(MPI_Comm group) {
    int size = 0;
    MPI_Comm_size(group, &size);
    return size;
}

amgscale_status group_agree(MPI_Comm group, fault *f) {
    int lowest = f->status ? rank_in(group) : INT_MAX;
    MPI_Allreduce(MPI_IN_PLACE, &lowest, 1, MPI_INT, MPI_MIN, group);
    if (lowest != INT_MAX) MPI_Bcast(f, sizeof *f, MPI_BYTE, lowest, group);
    return f->status;
}

double group_max(MPI_Comm group, double mine) {
    MPI_Allreduce(MPI_IN_PLACE, &mine, 1, MPI_DOUBLE, MPI_MAX, group);
    return mine;
}

double group_sum(MPI_Comm group, double mine) {
    MPI_Allreduce(MPI_IN_PLACE, &mine, 1, MPI_DOUBLE, MPI_SUM, group);
    return mine;
}

bool group_all(MPI_Comm group, bool mine) { return group_max(group, !mine) == 0; }

list group_gather(MPI_Comm group, const void *items, size_t count, size_t size) {
    int ranks = rank_in(group) == 0 ? size_of(group) : 0, mine = (int)count;
    int *counts = HOST_NEW(int, ranks), *starts = HOST_NEW(int, ranks);
    MPI_Gather(&mine, 1, MPI_INT, counts, 1, MPI_INT, 0, group);
    size_t total = 0;
    for (int rank = 0; rank < ranks; rank++) starts[rank] = (int)total, total += (size_t)counts[rank];
    if (total > INT_MAX) fault_abort("a table of %zu rows is too long for the record", total);

    /* Counted in items, so that a table may exceed 2 GB. */
    list all = {host_alloc(total, size), total, total};
    MPI_Datatype item;
    MPI_Type_contiguous((int)size, MPI_BYTE, &item);
    MPI_Type_commit(&item);
    MPI_Gatherv(items, mine, item, all.items, counts, starts, item, 0, group);
    MPI_Type_free(&item);
    free(counts);
    free(starts);
    return all;
}

void *group_share(MPI_Comm group, const void *item, size_t size) {
    void *all = host_alloc((size_t)size_of(group), size);
    MPI_Allgather(item, (int)size, MPI_BYTE, all, (int)size, MPI_BYTE, group);
    return all;
}

static size_t next_block(MPI_Comm group, funnel f, int from, void *block) {
    if (from == 0) return f.produce(f.context, block);
    MPI_Status status;
    int bytes = 0;
    MPI_Recv(block, (int)f.block_bytes, MPI_BYTE, from, 0, group, &status);
    MPI_Get_count(&status, MPI_BYTE, &bytes);
    return (size_t)bytes;
}

void group_funnel(MPI_Comm group, funnel f) {
    void *block = host_alloc(f.block_bytes, 1);
    size_t bytes = 0;
    if (rank_in(group) == 0) {
        for (int from = 0; from < size_of(group); from++)
            while ((bytes = next_block(group, f, from, block))) f.consume(f.context, block, bytes);
    } else
        do {
            bytes = f.produce(f.context, block);
            MPI_Ssend(block, (int)bytes, MPI_BYTE, 0, 0, group);
        } while (bytes);
    free(block);
}
