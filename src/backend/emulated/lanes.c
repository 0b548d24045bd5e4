/* Teams of several lanes on one thread. */
#include "backend/cpu/cpu.h"
#include "backend/emulated/emulated.h"
#include "base/host.h"
#include "kernels/one_thread.h"

#include <stdlib.h>
#include <ucontext.h>

enum { STACK_BYTES = 64 << 10 };

typedef struct {
    ucontext_t context;
    double sums[AMG_SUMS];
    uint32_t offer;
    amg_local item;
} coroutine;

typedef void team_body(const void *args, amg_team t, amg_local i);

typedef struct {
    team_body *body;
    const launch *how;
    const void *args;
    void *scratch;
    ucontext_t caller;
    coroutine lanes[EMULATED_MOST_LANES];
    int started;
} crew;

static _Thread_local crew *active; /* makecontext() passes no pointer */

/* Lanes run from the last to the first, the opposite of a plain loop. */
static void team_sync(amg_team t) {
    coroutine *me = &active->lanes[t.lane], *next = &active->lanes[(t.lane + t.width - 1) % t.width];
    if (me->item != active->lanes[t.width - 1].item)
        fault_abort("internal error: the lanes of a team do not all meet");
    swapcontext(&me->context, &next->context);
}

static uint32_t team_read(amg_team t, uint32_t value, int from) {
    active->lanes[t.lane].offer = value;
    team_sync(t);
    value = active->lanes[from].offer;
    team_sync(t);
    return value;
}

static amg_local team_rank(amg_team t, bool flag, amg_local *total) {
    amg_local below = 0;
    active->lanes[t.lane].offer = flag;
    team_sync(t);
    *total = 0;
    for (int other = 0; other < t.width; other++) {
        if (other == t.lane) below = *total;
        *total += (amg_local)active->lanes[other].offer;
    }
    team_sync(t);
    return below;
}

#include "kernels/all.h"

#define NONE(name)
#define BODY(name)                                                                                           \
    static void body_##name(const void *args, amg_team t, amg_local i) {                                     \
        name##_kernel(*(const name##_args *)args, t, i);                                                     \
    }
AMG_KERNELS(NONE, NONE, BODY)

#define ENTRY(name) [KERNEL_##name] = body_##name,
static team_body *const bodies[KERNEL_COUNT] = {AMG_KERNELS(NONE, NONE, ENTRY)};

static void run_lane(void) {
    const launch *how = active->how;
    int me = how->width - ++active->started;
    amg_team t = {
        .lane = me, .width = how->width, .scratch = active->scratch, .sums = active->lanes[me].sums};
    for (amg_local i = how->first; i < how->first + how->count; i++) {
        active->lanes[me].item = i;
        active->body(active->args, t, i);
        team_sync(t);
    }
}

static void prepare_lane(crew *c, int i, char *stack) {
    ucontext_t *context = &c->lanes[i].context;
    getcontext(context);
    context->uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
    context->uc_link = &c->caller;
    makecontext(context, run_lane, 0);
}

void emulated_run_team(kernel_id kernel, const launch *how, const void *args) {
    crew *c = active = HOST_NEW(crew, 1);
    char *stacks = host_alloc((size_t)how->width, STACK_BYTES);
    c->body = bodies[kernel], c->how = how, c->args = args;
    c->scratch = host_alloc(how->scratch_bytes, 1);
    for (int i = 0; i < how->width; i++) prepare_lane(c, i, stacks + (size_t)i * STACK_BYTES);
    /* The first lane to finish ends the launch: by then all have passed their last item. */
    swapcontext(&c->caller, &c->lanes[how->width - 1].context);

    double sums[AMG_SUMS] = {0};
    for (int i = 0; i < how->width; i++)
        for (int j = 0; j < AMG_SUMS; j++) sums[j] += c->lanes[i].sums[j];
    store_sums(how, sums);
    free(c->scratch);
    free(stacks);
    free(c);
    active = NULL;
}
