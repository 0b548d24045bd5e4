/* amgscale: a distributed AMG scaling harness. */
#ifndef AMGSCALE_H
#define AMGSCALE_H

#define AMGSCALE_VERSION "0.1.0"

/* How a run ended. These are also the program's exit statuses. */
typedef enum {
    AMGSCALE_OK = 0,
    AMGSCALE_BAD_INPUT = 2,
    AMGSCALE_NOT_CONVERGED = 3,
    AMGSCALE_MACHINE = 4, /* memory, no such back end, MPI not GPU-aware, record not writable */
    AMGSCALE_CORRUPT = 5  /* a message arrived corrupt */
} amgscale_status;

#endif
