/* The emulated device's own account of its work, which stands in for a driver's. */
#include "backend/emulated/state.h"

void emulated_note(emulator *e, int kind, size_t bytes) {
    const trace_listener *l = &e->listener;
    if (l->mark) l->tell(l->context, (trace_event){kind, l->mark(l->context), (int64_t)bytes});
}

static bool trace_load(fault *why) {
    (void)why;
    return true;
}

static bool trace_begin(void *state, trace_listener listener, fault *why) {
    (void)why;
    ((emulator *)state)->listener = listener;
    return true;
}

static bool trace_end(void *state, fault *why) { return trace_begin(state, (trace_listener){0}, why); }

void emulated_add_trace(backend *b) {
    b->trace_load = trace_load, b->trace_begin = trace_begin, b->trace_end = trace_end;
}
