/* Hands out pieces of chunks taken from a back end.
 * cudaMalloc is slow and waits for the device, and CUDA's own pools cannot be shared by the IPC that
 * GPU-aware MPIs use. A piece can be reused at once, because all work is ordered on one queue. */
#ifndef AMG_BACKEND_POOL_H
#define AMG_BACKEND_POOL_H

#include "backend/backend.h"
#include "base/host.h"

typedef struct {
    const backend *source;
    size_t chunk_bytes; /* 0: every piece is a chunk of its own, released as soon as it is given back */
    size_t limit;       /* on `reserved` */
    size_t used, peak_used, reserved, peak_reserved;
    int64_t chunks_taken;
    list pieces; /* those of one chunk are adjacent, in address order */
} pool;

/* NULL when there is no memory. */
void *pool_take(pool *p, size_t bytes);
void pool_give_back(pool *p, void *memory);

/* Returns the chunks that are wholly unused. */
void pool_trim(pool *p);

#endif
