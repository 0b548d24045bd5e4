/* The ghost columns of a distributed matrix, and how their values get here. */
#ifndef AMG_COMM_HALO_H
#define AMG_COMM_HALO_H

#include "comm/exchange.h"
#include "kernels/indexing.h"

/* A vector that goes with a halo has `own` values and then `ghosts`. */
typedef struct {
    route route; /* from owners to the ranks that have ghosts */
    amg_local own, ghosts, sent;
    amg_local *index; /* device: the own value that each sent item is */
    void *buffer;     /* device: room for the sent items */
} halo;

/* Collective, and ends in agreement. The ghosts must be in ascending order. */
halo halo_create(comm *c, column_space space, const partition *owners);
void halo_free(device *d, halo *h);

/* Collective. Starts to fill the ghosts of `vector`; exchange_end() completes it. Items have 4 or 8 bytes. */
exchange halo_begin(comm *c, const halo *h, void *vector, size_t unit);

/* Collective. The same, start to finish. */
void halo_fill(comm *c, const halo *h, void *vector, size_t unit);

/* Collective. Starts to send the ghosts of `vector` to their owners, where they arrive in `buffer`. */
exchange halo_begin_return(comm *c, const halo *h, const void *vector, size_t unit);

#endif
