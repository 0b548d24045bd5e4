/* `probe kernels`: all that a new GPU or compiler could get wrong, from the simplest on. */
#include "backend/cpu/cpu.h"
#include "comm/group.h"
#include "probe/experiments.h"
#include "probe/kernels/checks.h"
#include "probe/verdict.h"

/* It chooses formats as the device does, but for pages, and has none of the CPU back end's own kernels. */
static device *open_plain_cpu(const bench *b) {
    backend plain = {0};
    cpu_open(&plain, (node_place){0, 1});
    plain.kernels = cpu_kernels;
    plain.needs_many_rows = b->device->backend.needs_many_rows;
    return device_create(&plain, b->device->rank, true, 0);
}

static void tell_coverage(bench *b) {
#define NAME(kernel) #kernel,
    static const char *const names[] = {AMG_KERNELS(NAME, NAME, NAME, NAME)};
    list rest = {0};
    int ran = 0;
    for (int kernel = 0; kernel < KERNEL_COUNT; kernel++)
        if (group_all(b->group, !b->device->has_run[kernel]))
            text_append(&rest, "%s%s", rest.count ? ", " : " Not needed here: ", names[kernel]);
        else
            ran++;
    verdict_say(b, "yes. The checks ran %d of its %d kernels.%s%s", ran, KERNEL_COUNT, text_of(&rest),
                rest.count ? "." : "");
    list_free(&rest);
}

void run_kernel_checks(bench *b) {
    checker k = {b, open_plain_cpu(b), b->alone, .scale = b->device->backend.is_gpu ? 3 : 1};
    k.on_cpu = comm_create(MPI_COMM_SELF, MPI_COMM_SELF, k.plain);
    check_primitives(&k);
    check_products(&k);
    check_solves(&k);
    check_graphs(&k);
    measure_main_kernels(b);
    check_transports(&k);
    bench_begin(b, "summary", "Did the back end pass all that was tried?", "", "");
    bench_end(b, tell_coverage);
    comm_destroy(k.on_cpu);
    device_destroy(k.plain);
}
