#include "comm/exchange.h"

#include "comm/watch.h"

#include <limits.h>
#include <stdlib.h>

static bool is_staged(const comm *c) { return c->device->backend.separate_memory && !c->gpu_aware; }

static int compare_ranks(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

static void book_message(comm *c, int to, size_t bytes) {
    ledger *l = &c->device->ledger;
    ledger_add(l, COUNT_MESSAGES, 1);
    ledger_add(l, COUNT_MESSAGE_BYTES, (int64_t)bytes);
    if (bsearch(&to, c->node_ranks, (size_t)c->node_size, sizeof to, compare_ranks)) return;
    ledger_add(l, COUNT_OFFNODE_MESSAGES, 1);
    ledger_add(l, COUNT_OFFNODE_MESSAGE_BYTES, (int64_t)bytes);
}

peers peers_create(int count) { return (peers){count, HOST_NEW(int, count), HOST_NEW(amg_local, count + 1)}; }

static amg_local items_of(const peers *p, int i) { return p->start[i + 1] - p->start[i]; }

static void check_sizes(comm *c, const peers *p) {
    for (int i = 0; i < p->count; i++)
        if (items_of(p, i) > INT_MAX / ROUTE_UNIT)
            fault_set(&c->device->fault, AMGSCALE_BAD_INPUT,
                      "a message between ranks %d and %d would overflow MPI's count; use more ranks", c->rank,
                      p->rank[i]);
}

route route_create(comm *c, peers to, peers from) {
    check_sizes(c, &to);
    check_sizes(c, &from);
    size_t bytes = ROUTE_UNIT * (size_t)AMG_MAX(peers_items(&to), peers_items(&from));
    for (int i = 0; i < 2 && is_staged(c); i++) pinned_reserve(c->device, c->staging + i, bytes);
    return (route){to, from, c->routes_made++};
}

typedef struct {
    int rank;
    amg_local items;
} request;

/* A wrong size would do harm before any exchange could show it. */
static void verify_requests(comm *c, const peers *from, amg_local *wanted, list *found) {
    site here = comm_site(c);
    here.buffers = BUFFERS_HOST;
    for (int i = 0; i < from->count; i++)
        verify_note(&c->verifier, here, (message){from->rank[i], sizeof *wanted, true, 0, wanted + i});
    for (request *r = found->items; r < (request *)found->items + found->count; r++)
        verify_note(&c->verifier, here, (message){r->rank, sizeof r->items, false, 0, &r->items});
    if (comm_verify(c)) list_free(found);
}

/* Non-blocking consensus (Hoefler, Siebert and Lumsdaine 2010): a rank joins the barrier once its own
 * synchronous sends were received, and listens until everyone has joined. */
static list collect_requests(comm *c, const peers *from) {
    ledger *l = &c->device->ledger;
    amg_local *wanted = HOST_NEW(amg_local, from->count);
    MPI_Request *sends = HOST_NEW(MPI_Request, from->count + 1), *barrier = sends + from->count;
    const transfer search = {comm_site(c), "the search for its neighbours"};
    watch_enter(&search);
    for (int i = 0; i < from->count; i++) {
        wanted[i] = items_of(from, i);
        MPI_Issend(wanted + i, 1, MPI_INT32_T, from->rank[i], TAG_DISCOVERY, c->mpi, sends + i);
        book_message(c, from->rank[i], sizeof *wanted);
        ledger_add(l, COUNT_CONTROL_BYTES, sizeof *wanted);
    }
    list requests = {0};
    double start = host_seconds();
    for (int joined = 0, done = 0; !done;) {
        int arrived = 0;
        MPI_Status status;
        MPI_Iprobe(MPI_ANY_SOURCE, TAG_DISCOVERY, c->mpi, &arrived, &status);
        if (arrived) {
            request *r = list_extend(&requests, 1, sizeof *r);
            r->rank = status.MPI_SOURCE;
            MPI_Recv(&r->items, 1, MPI_INT32_T, r->rank, TAG_DISCOVERY, c->mpi, MPI_STATUS_IGNORE);
        } else if (joined)
            MPI_Test(barrier, &done, MPI_STATUS_IGNORE);
        else {
            MPI_Testall(from->count, sends, &joined, MPI_STATUSES_IGNORE);
            if (joined) MPI_Ibarrier(c->mpi, barrier);
        }
    }
    watch_leave();
    ledger_add(l, COUNT_REDUCTIONS, 1);
    comm_waited(c, start);
    if (c->verifier.mode == VERIFY_AT_ONCE) verify_requests(c, from, wanted, &requests);
    free(sends);
    free(wanted);
    return requests;
}

route route_discover(comm *c, peers from) {
    /* Agreeing also keeps one round's requests from meeting the next round's. */
    list found = comm_agree(c) || c->size == 1 ? (list){0} : collect_requests(c, &from);
    request *requests = found.items;
    if (requests) qsort(requests, found.count, sizeof *requests, compare_ranks);
    peers to = peers_create((int)found.count);
    for (int i = 0; requests && i < to.count; i++) {
        to.rank[i] = requests[i].rank;
        to.start[i + 1] = to.start[i] + requests[i].items;
    }
    list_free(&found);
    return route_create(c, to, from);
}

void route_free(route *r) {
    free(r->to.rank), free(r->to.start);
    free(r->from.rank), free(r->from.start);
    *r = (route){0};
}

static const peers *receivers(const exchange *x) { return x->reversed ? &x->route->from : &x->route->to; }
static const peers *senders(const exchange *x) { return x->reversed ? &x->route->to : &x->route->from; }
static size_t bytes_of(const exchange *x, const peers *p) { return (size_t)peers_items(p) * x->unit; }

static void add_messages(comm *c, const exchange *x, bool sends, const char *buffer) {
    const peers *p = sends ? receivers(x) : senders(x);
    for (int i = 0; i < p->count; i++) {
        size_t bytes = items_of(p, i) * x->unit, offset = p->start[i] * x->unit;
        if (!bytes) continue;
        LIST_ADD(&c->transfer.messages, message) =
            (message){p->rank[i], (int)bytes, sends, offset, (char *)buffer + offset};
        if (sends) book_message(c, p->rank[i], bytes);
    }
}

static void post(comm *c, const exchange *x, const char *send, char *receive) {
    c->transfer.messages.count = 0;
    add_messages(c, x, false, receive);
    add_messages(c, x, true, send);
    transfer_post(&c->transfer, c->mpi);
    ledger_add(&c->device->ledger, COUNT_RECEIVED_BYTES, (int64_t)bytes_of(x, senders(x)));
}

static void log_pattern(comm *c, const exchange *x) {
    const peers *to = receivers(x);
    int pattern = pattern_log_use(&c->patterns, &c->device->ledger, x->route->serial, x->reversed, x->unit);
    for (int i = 0; pattern >= 0 && i < to->count; i++)
        if (items_of(to, i))
            LIST_ADD(&c->patterns.messages, pattern_message) =
                (pattern_message){pattern, c->rank, to->rank[i], (int64_t)(items_of(to, i) * x->unit),
                                  (int64_t)(to->start[i] * x->unit)};
}

static bool is_idle(const exchange *x) {
    return !peers_items(&x->route->to) && !peers_items(&x->route->from);
}

void exchange_begin(comm *c, const exchange *x) {
    device *d = c->device;
    if (c->failed || c->size == 1) return;
    if (device_failed(d)) fault_abort("%s", d->fault.text); /* the peers are not expecting a fault here */
    log_pattern(c, x);
    c->exchanges_made++;
    if (is_idle(x)) return;
    c->transfer.site = comm_site(c);
    const size_t sent = bytes_of(x, receivers(x));
    if (c->verifier.mode) verify_before(&c->verifier, x->send, sent, AMG_MAX(sent, bytes_of(x, senders(x))));
    if (!d->backend.separate_memory) {
        post(c, x, x->send, x->receive);
        return;
    }
    if (is_staged(c)) device_download_pinned(d, c->staging[0].memory, x->send, sent, CAUSE_HALO);
    device_mark(d);
}

static void complete(comm *c, const exchange *x) {
    device *d = c->device;
    bool staged = is_staged(c);
    device_timeline_idle(d, true);
    if (d->backend.separate_memory) {
        /* MPI knows nothing of the device's queue. At the mark the send buffer is written, and earlier
         * readers of the receive buffer are done; later work keeps the device busy meanwhile. */
        device_wait_for_mark(d);
        if (!staged) device_lend(d, true);
        post(c, x, staged ? c->staging[0].memory : x->send, staged ? c->staging[1].memory : x->receive);
    }
    transfer_wait(&c->transfer);
    device_timeline_idle(d, false);
    if (staged)
        device_upload(d, x->receive, c->staging[1].memory, bytes_of(x, senders(x)), CAUSE_HALO);
    else
        device_lend(d, false);
    if (c->verifier.mode) verify_after(&c->verifier, &c->transfer, x->receive, bytes_of(x, senders(x)));
}

void exchange_end(comm *c, const exchange *x) {
    if (c->failed) return;
    if (!is_idle(x)) complete(c, x);
    if (c->verifier.mode == VERIFY_AT_ONCE) comm_verify(c);
}
