#include "probe/experiments.h"

#include "base/probe_options.h"
#include "problem/problem.h"

static bool problem_fits(options o, int ranks, fault *f) {
    linear_problem problem = {0};
    const bool fits = problem_describe(&problem, &o, ranks, f);
    problem_free(&problem);
    return fits;
}

bool experiments_describe(report *r, const backend *b, fault *f) {
    const int probe = r->options.probe;
    const bool has_halos = probe == PROBE_OVERLAP && r->setting.ranks > 1;
    if (!b->experiments && probe != PROBE_BANDWIDTH && !has_halos)
        return fault_set(
            f, AMGSCALE_MACHINE, "probe %s needs CUDA, and this run has the %s back end%s%s",
            probe_names[probe], b->name, r->setting.cpu_fallback ? ", since no GPU can be used" : "",
            probe == PROBE_OVERLAP ? "; without CUDA, only its halos can be measured, on two ranks or more"
                                   : "");
    if (!b->experiments)
        facts_add(&r->notes, "left_out",
                  has_halos ? "the experiments on copies and tiles need CUDA, and are left out"
                            : "cuSPARSE and cuBLAS need CUDA, and are left out");
    else if (probe == PROBE_OVERLAP && !has_halos)
        facts_add(&r->notes, "left_out", "the experiment on halos needs two ranks or more, and is left out");
    r->measured = (measurement_report){.repeats = r->options.repeats,
                                       .largest = r->options.largest ? r->options.largest : UNKNOWN_COUNT};
    SET_TEXT(r->measured.probe, probe_names[probe]);
    r->setting.unknowns = r->setting.nonzeros = UNKNOWN_COUNT;
    const bool each_has_it_whole = b->experiments || !has_halos;
    return (!each_has_it_whole || problem_fits(r->options, 1, f)) &&
           (!has_halos || problem_fits(r->options, r->setting.ranks, f));
}

static void run_bandwidth(bench *b) {
    const double bandwidth = measure_memory(b);
    measure_dots(b, measure_products(b, bandwidth), bandwidth);
}

static void run_overlap(bench *b) {
    const bool on_cuda = b->device->backend.experiments;
    if (on_cuda) measure_copies(b);
    if (b->all->size > 1 && bench_agree(b)) measure_halos(b);
    if (on_cuda) measure_tiles(b);
}

void experiments_run(bench *b) {
    static void (*const run[])(bench *) = {[PROBE_BANDWIDTH] = run_bandwidth,
                                           [PROBE_TRANSPOSE] = measure_transposes,
                                           [PROBE_STREAMS] = measure_streams,
                                           [PROBE_OVERLAP] = run_overlap};
    b->alone = comm_create(MPI_COMM_SELF, MPI_COMM_SELF, b->device, false);
    run[b->report->options.probe](b);
    comm_destroy(b->alone);
    bench_agree(b);
}
