/* What the files of the emulated back end share. */
#ifndef AMG_BACKEND_EMULATED_STATE_H
#define AMG_BACKEND_EMULATED_STATE_H

#include "backend/emulated/emulated.h"
#include "base/host.h"

typedef struct {
    list mappings;
    int warp;
    int users;                        /* the memory is accessible while there are any */
    struct emulated_graph *recording; /* launches go here, and do not run */
    trace_listener listener;          /* set while tracing */

} emulator;

/* emulated.c */
void emulated_lend(void *state, bool lent);
void emulated_run(emulator *e, kernel_id kernel, const launch *how, const void *args);

/* trace.c */
void emulated_note(emulator *e, int kind, size_t bytes);
void emulated_add_trace(backend *b);

/* graphs.c */
void emulated_record(emulator *e, kernel_id kernel, const launch *how, const void *args, size_t bytes);
void emulated_add_graphs(backend *b);

#endif
