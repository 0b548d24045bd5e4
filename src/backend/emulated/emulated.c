#include "backend/emulated/emulated.h"

#include "backend/cpu/cpu.h"
#include "backend/emulated/graphs.h"
#include "backend/emulated/lanes.h"
#include "backend/emulated/memory.h"
#include "backend/emulated/sharing.h"
#include "backend/emulated/trace.h"
#include "kernels/all.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void copy(void *state, void *to, const void *from, size_t bytes, copy_direction direction) {
    if (emulated_holds(state, to) != (direction != TO_HOST) ||
        emulated_holds(state, from) != (direction != TO_DEVICE))
        fault_abort("internal error: a copy's direction does not match its addresses");
    emulated_enter(state);
    memcpy(to, from, bytes);
    emulated_note(state, direction, bytes);
    emulated_leave(state);
}

static void fill(void *state, void *memory, int byte, size_t bytes) {
    emulated_enter(state);
    memset(memory, byte, bytes);
    emulated_leave(state);
}

static size_t scan(void *state, amg_local *values, amg_local count, void *work) {
    if (work) emulated_enter(state);
    size_t bytes = cpu_scan(NULL, values, count, work);
    if (work) emulated_leave(state);
    return bytes;
}

static size_t sort(void *state, const uint64_t *from, uint64_t *to, amg_local count, int first_bit,
                   int end_bit, void *work) {
    if (work) emulated_enter(state);
    size_t bytes = cpu_sort(NULL, from, to, count, first_bit, end_bit, work);
    if (work) emulated_leave(state);
    return bytes;
}

static int start(emulator *e, kernel_id kernel, const launch *how, const void *args, size_t bytes) {
    if (e->recording) {
        emulated_record(e, kernel, how, args, bytes);
        return 1;
    }
    emulated_enter(e);
    emulated_note(e, TRACE_LAUNCH, 0);
    emulated_run(kernel, how, args, e->warp);
    emulated_leave(e);
    return 1;
}

#define RUN(name)                                                                                            \
    static int run_##name(void *state, const launch *how, const void *args) {                                \
        return start(state, KERNEL_##name, how, args, sizeof(name##_args));                                  \
    }
AMG_KERNELS(RUN, RUN, RUN, RUN)

#define ENTRY(name) run_##name,
static kernel_launcher *const kernels[KERNEL_COUNT] = {AMG_KERNELS(ENTRY, ENTRY, ENTRY, ENTRY)};

static void close_emulator(void *state) {
    list_free(&((emulator *)state)->mappings);
    free(state);
}

bool emulated_open(backend *b, node_place place, fault *why) {
    const char *lanes = getenv("AMGSCALE_EMULATED_LANES");
    long warp = lanes ? strtol(lanes, NULL, 10) : 1;
    if (warp < 1 || warp > EMULATED_MOST_LANES || (warp & (warp - 1)))
        return fault_set(why, AMGSCALE_BAD_INPUT, "AMGSCALE_EMULATED_LANES must be a power of two up to %d",
                         EMULATED_MOST_LANES);
    cpu_open(b, place);
    b->name = "emulated";
    snprintf(b->identity.name, sizeof b->identity.name, "emulated device (no GPU)");
    b->separate_memory = b->needs_many_rows = b->reads_pages = true;
    b->warp = (int)warp;
    b->overlap_from = 5000; /* so that small problems have products of both kinds */

    emulator *e = b->state = HOST_NEW(emulator, 1);
    e->warp = b->warp;
    b->close = close_emulator;
    b->kernels = kernels;
    b->copy = copy;
    b->fill = fill;
    b->scan = scan;
    b->sort = sort;
    emulated_add_memory(b);
    emulated_add_graphs(b);
    emulated_add_links(b);
    emulated_add_trace(b);

    /* For tests of what the rest of the program decides on AMD's GPUs. */
    const char *runtime = getenv("AMGSCALE_EMULATED_RUNTIME");
    if (runtime && !strcmp(runtime, "hip")) {
        b->runtime = GPU_HIP;
        b->links.only_on_request = true;
        b->links.sees_network_writes = false;
        b->graphs_loop = false;
    }
    return true;
}
