/* The buffers of the MPI probe: one allocation for each message, with content that can be checked. Local. */
#ifndef AMG_PROBE_BUFFERS_H
#define AMG_PROBE_BUFFERS_H

#include "backend/device.h"
#include "comm/transfer.h"

typedef struct {
    device *device;
    buffer_kind kind;
    size_t bytes;    /* a multiple of 8 */
    uint64_t *host;  /* pinned if staged; of a device buffer, a copy that MPI never sees */
    void *on_device; /* NULL for a host buffer */
} probe_buffer;

/* Can set the device's fault. */
probe_buffer probe_buffer_create(device *d, buffer_kind kind, size_t bytes);
void probe_buffer_free(probe_buffer *b);

static inline void *probe_buffer_for_mpi(const probe_buffer *b) {
    return b->kind == BUFFERS_DEVICE ? b->on_device : b->host;
}

/* Fills it with the content that belongs to `seed`. With `inverted`, every bit is wrong. Both calls wait. */
void probe_buffer_fill(const probe_buffer *b, uint64_t seed, bool inverted);
bool probe_buffer_holds(const probe_buffer *b, uint64_t seed);

#endif
