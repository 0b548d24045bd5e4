/* Point-to-point exchanges of device buffers: the one place where --gpu-aware takes effect. */
#ifndef AMG_COMM_EXCHANGE_H
#define AMG_COMM_EXCHANGE_H

#include "comm/comm.h"

/* Peer i has the items [start[i], start[i + 1]) of a buffer. Ranks are in ascending order. */
typedef struct {
    int count, *rank;
    amg_local *start;
} peers;

static inline amg_local peers_items(const peers *p) { return p->start ? p->start[p->count] : 0; }
peers peers_create(int count);

typedef struct {
    peers to, from;
    int serial; /* the same on all ranks */
} route;

enum { ROUTE_UNIT = 8 }; /* the most bytes of an item */

/* Collective. Takes over the peers, and makes room for staging, which can set a fault. */
route route_create(comm *c, peers to, peers from);

/* Collective. The same for a rank that knows only what it wants from whom. */
route route_discover(comm *c, peers from);

void route_free(route *r);

typedef struct {
    const route *route;
    bool reversed;
    size_t unit;
    const void *send; /* device */
    void *receive;    /* device */
} exchange;

/* Collective, one at a time, also for ranks with no messages: all ranks count the exchanges alike. With
 * VERIFY_AT_ONCE, exchange_end() can leave the communicator failed. Work issued between the two calls runs
 * while the messages travel, and must leave both buffers alone. Work issued afterwards sees what was
 * received. */
void exchange_begin(comm *c, const exchange *x);
void exchange_end(comm *c, const exchange *x);

static inline void exchange_run(comm *c, exchange x) {
    exchange_begin(c, &x);
    exchange_end(c, &x);
}

#endif
