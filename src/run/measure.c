#include "run/measure.h"

#include "comm/group.h"
#include "record/audit.h"
#include "record/collect.h"
#include "record/dump.h"
#include "record/record.h"
#include "run/footprint.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static const double PROGRESS_INTERVAL = 2; /* seconds; a shorter run prints none */

typedef struct {
    const machine *machine;
    device *device;
    report *report;
    linear_system system;
    peer *peer;  /* the solver is this, or else ... */
    solver *own; /* ... this, from set-up on */
    dump dump;
    double began, last_progress;
    double phase_began;
    rank_result mine;
} run;

__attribute__((format(printf, 2, 3))) static void progress(run *x, const char *format, ...) {
    double now = host_seconds();
    if (x->machine->rank || now - x->last_progress < PROGRESS_INTERVAL || device_failed(x->device)) return;
    x->last_progress = now;
    char text[128];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "[%6.1f s] %s\n", now - x->began, text);
}

static void start_clock(run *x, bool by_level) {
    x->phase_began = host_seconds();
    if (by_level) device_timeline_start(x->device);
}

/* Leaves the ledger on the output phase. */
static double stop_clock(run *x) {
    device_timeline_stop(x->device);
    double seconds = host_seconds() - x->phase_began;
    ledger_resume(&x->device->ledger, PHASE_OUTPUT);
    device_scope(x->device, 0, OP_OUTPUT);
    x->machine->comm->patterns.enabled = false;
    return seconds;
}

/* Barriers stand on both sides of a phase, outside its time. */
static void begin_phase(run *x, ledger_phase phase, ledger_operation first) {
    ledger_restart(&x->device->ledger, phase);
    device_scope(x->device, 0, first);
    x->machine->comm->patterns.enabled =
        !x->peer && (phase == PHASE_ASSEMBLE || phase == PHASE_SETUP_COLD || phase == PHASE_SOLVE_COLD);
    MPI_Barrier(x->machine->group);
    start_clock(x, !x->peer && phase != PHASE_SOLVE_COLD && phase != PHASE_SOLVE);
}

static double end_phase(run *x) {
    double seconds = stop_clock(x);
    MPI_Barrier(x->machine->group);
    return seconds;
}

/* So that a crash later on leaves the patterns so far. */
static void save_patterns(run *x) {
    const machine *m = x->machine;
    const char *path = x->report->options.out;
    if (!path[0] || x->peer || m->comm->failed) return;
    collect_patterns(x->report, m->group, &m->comm->patterns);
    if (m->rank == 0) record_write(x->report, path, true, &x->device->fault);
    comm_agree(m->comm);
}

/* Output during the cold set-up, with its clock stopped. */
static void level_done(void *context, const level_view *level) {
    run *x = context;
    x->mine.setup_cold_seconds += stop_clock(x);
    progress(x, "set-up: level %d done, %s rows", level->index, phrase_count(level->a->space.total).text);
    if (x->dump.folder && !x->machine->comm->failed) dump_level(&x->dump, level);
    save_patterns(x);
    group_all(x->machine->group, true); /* the ranks restart their clocks together */
    ledger_resume(&x->device->ledger, PHASE_SETUP_COLD);
    device_scope(x->device, level->index, OP_FORMAT);
    x->machine->comm->patterns.enabled = true;
    start_clock(x, true);
}

static void iteration_done(void *context, int iteration, double residual) {
    progress(context, "cold solve: iteration %d, residual %.1e", iteration, residual);
}

/* Refuses at once what certainly cannot fit. A closer case is left to the allocator. */
static void check_room(run *x, const linear_problem *p) {
    const machine *m = x->machine;
    const backend *b = &x->device->backend;
    footprint need = footprint_of(&x->report->options, m->ranks, p->own);
    double room =
        fmin((double)x->device->pool.limit, b->is_gpu ? (double)b->free_bytes / m->sharing : INFINITY);
    if (need.least_arrays > room)
        fault_set(&x->device->fault, AMGSCALE_MACHINE,
                  "out of %s memory on rank %d, from level 0 on: about %.0f bytes (%s) would be needed, and "
                  "there is "
                  "room for %s; use more ranks or a smaller problem",
                  b->separate_memory ? "device" : "host", m->rank, need.arrays,
                  phrase_bytes(need.arrays).text, phrase_bytes(room).text);
    comm_agree(m->comm);
}

static void verify_at_least(run *x, verify_mode mode) {
    x->machine->comm->verifier.mode = x->report->options.verify_halos ? VERIFY_AT_ONCE : mode;
}

/* Assembly's messages say what the matrix is, so they are always checked, after the clock has stopped. */
static void assemble(run *x, linear_problem *p) {
    verify_at_least(x, VERIFY_LATER);
    begin_phase(x, PHASE_ASSEMBLE, OP_ASSEMBLE);
    x->system = problem_assemble(x->machine->comm, p);
    x->mine.assemble_seconds = end_phase(x);
    comm_verify(x->machine->comm);
    verify_at_least(x, VERIFY_NOTHING);
    progress(x, "assembled");
    if (x->dump.folder && !x->machine->comm->failed) dump_system(&x->dump);
    save_patterns(x);
    if (x->peer && !x->machine->comm->failed) peer_load(x->peer, &x->system);
}

static void set_up(run *x, ledger_phase phase, solver_observer observer, double *seconds) {
    comm *c = x->machine->comm;
    begin_phase(x, phase, OP_FORMAT);
    if (x->peer)
        peer_set_up(x->peer);
    else
        x->own = solver_create(c, &x->system, &x->report->options, observer);
    /* Or the first timed solve would repeat the attempt that the cold one gave up. */
    if (x->report->result.gershgorin_retry && !c->failed) solver_retreat(x->own);
    double rest = end_phase(x);
    *seconds += rest;
    if (x->peer) comm_agree(c);
    progress(x, "%s set-up done", phase == PHASE_SETUP ? "warm" : "cold");
}

static solve_result solve(run *x, ledger_phase phase, double *seconds) {
    begin_phase(x, phase, OP_VECTOR);
    solve_result result = x->peer ? peer_solve(x->peer) : solver_solve(x->own, x->system.b);
    *seconds = end_phase(x);
    if (x->peer) comm_agree(x->machine->comm);
    return result;
}

static void tear_down(run *x) {
    if (x->peer) peer_tear_down(x->peer);
    solver_destroy(x->own);
    x->own = NULL;
}

static void run_cold(run *x) {
    set_up(x, PHASE_SETUP_COLD, (solver_observer){level_done, iteration_done, x},
           &x->mine.setup_cold_seconds);
    if (!x->machine->comm->failed) solve(x, PHASE_SOLVE_COLD, &x->mine.solve_cold_seconds);
    x->report->result.gershgorin_retry = x->own && x->own->pc.amg && x->own->pc.amg->cautious;
    save_patterns(x);
    tear_down(x);
}

/* A fault that corrupts a halo in the same way each time changes the matrix for the solver and for its true
 * residual alike. So that residual is computed once more, outside the timings and from checked messages. */
static void confirm(run *x, solve_result *result) {
    comm *c = x->machine->comm;
    if (c->size == 1 || c->failed) return;
    verify_at_least(x, VERIFY_AT_ONCE);
    const double norm = x->peer ? check_residual(c, &x->peer->check, x->system.b, x->peer->x, x->peer->r)
                                : check_residual(c, &x->own->check, x->system.b, x->own->x, x->own->r);
    verify_at_least(x, VERIFY_NOTHING);
    device_scope(x->device, 0, OP_OUTPUT);
    result->residual = norm == 0 ? 0 : norm / result->rhs_norm;
    if (result->outcome == CG_CONVERGED && !(result->residual <= x->report->options.rtol))
        fault_set(&x->device->fault, AMGSCALE_CORRUPT,
                  "a message arrived corrupt: the solve seemed to converge, but from checked messages its "
                  "residual is "
                  "%.2e; --verify-halos finds the message",
                  result->residual);
    comm_agree(c);
}

static void conclude(report *r, solve_result result) {
    r->result.iterations = result.iterations;
    r->result.rhs_norm = result.rhs_norm;
    r->result.residual = result.residual;
    r->status = result.outcome == CG_CONVERGED ? RUN_CONVERGED : RUN_NOT_CONVERGED;
    if (r->status == RUN_NOT_CONVERGED)
        fault_set(&r->fault, AMGSCALE_NOT_CONVERGED,
                  "not converged: the residual is %.2e after %d iterations; %s", result.residual,
                  result.iterations, outcome_text(result.outcome));
}

/* The levels as the timed solves left them and, of our own solver, their times. */
static void study_levels(run *x) {
    if (x->peer) {
        collect_peer_levels(x->report, x->machine->group, x->peer);
        x->mine.solve_profiled_seconds = NAN;
        return;
    }
    collect_levels(x->report, x->machine->group, x->own);
    const int graph = x->own->graph;
    x->own->graph = GRAPH_OFF;
    solve(x, PHASE_SOLVE_PROFILED, &x->mine.solve_profiled_seconds);
    x->own->graph = graph;
    if (x->report->options.audit && !x->machine->comm->failed)
        audit_solve(x->report, x->machine->group, x->own);
}

static void run_warm(run *x, const linear_problem *p, double *solve_seconds) {
    comm *c = x->machine->comm;
    report *r = x->report;
    solve_result result = {0};
    set_up(x, PHASE_SETUP, (solver_observer){0}, &x->mine.setup_seconds);
    for (int i = 0; i < r->options.solves && !c->failed; i++) {
        result = solve(x, PHASE_SOLVE, solve_seconds + i);
        progress(x, "timed solve %d of %d done", i + 1, r->options.solves);
    }
    confirm(x, &result);
    if (!c->failed) { /* the answer is that of the last timed solve */
        const double *solution = x->peer ? x->peer->x : x->own->x;
        conclude(r, result);
        r->result.error_max = problem_error(c, p, solution);
        if (x->dump.folder) dump_solution(&x->dump, solution);
    }
    if (!c->failed) study_levels(x);
    tear_down(x);
}

static void wait_for_all(void *context) { MPI_Barrier(((run *)context)->machine->node); }

/* The copy is timed last, when the solver's memory is free and its peaks are read. */
static void measure_machine(run *x) {
    const device *d = x->device;
    x->mine.gpu_sharers = d->backend.is_gpu ? x->machine->sharing : 1;
    x->mine.peak_host_bytes = (int64_t)host_peak_bytes();
    if (d->backend.separate_memory && x->peer)
        x->mine.peak_device_bytes = x->mine.reserved_device_bytes = UNKNOWN_COUNT;
    else if (d->backend.separate_memory) {
        x->mine.peak_device_bytes = (int64_t)d->pool.peak_used;
        x->mine.reserved_device_bytes = (int64_t)d->pool.peak_reserved;
    }
    x->mine.copy_bandwidth = device_copy_bandwidth(x->device, x->machine->sharing, wait_for_all, x);
}

void measure(const machine *m, linear_problem *p, peer *other, report *r) {
    run x = {m,
             m->device,
             r,
             .peer = other,
             .began = host_seconds(),
             .last_progress = host_seconds(),
             .mine = {.rank = m->rank}};
    if (r->options.dump[0]) x.dump = (dump){r->options.dump, m->group, m->comm, &x.system};
    double *solve_seconds = HOST_NEW(double, r->options.solves);
    ledger_resume(&m->device->ledger, PHASE_OUTPUT);
    device_scope(m->device, 0, OP_OUTPUT);
    audit_check(m->comm, &r->options);
    if (!m->comm->failed) check_room(&x, p);
    if (!m->comm->failed) assemble(&x, p);
    if (!m->comm->failed) run_cold(&x);
    if (!m->comm->failed) run_warm(&x, p, solve_seconds);
    if (other) peer_close(other);
    linear_system_free(m->device, &x.system);
    if (m->comm->failed) {
        collect_failure(r, m->comm);
        if (r->corrupt.bytes) collect_patterns(r, m->group, &m->comm->patterns);
    } else {
        measure_machine(&x);
        collect_results(r, m->group, &m->device->ledger, &x.mine, solve_seconds);
    }
    free(solve_seconds);
}
