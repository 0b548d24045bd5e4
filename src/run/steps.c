#include "run/steps.h"

#include "backend/sensors.h"
#include "base/loaded.h"
#include "comm/group.h"
#include "peer/traffic.h"
#include "record/audit.h"
#include "record/collect.h"
#include "record/json.h"

#include <stdarg.h>
#include <stdio.h>

static const double PROGRESS_INTERVAL = 2; /* seconds; a shorter run prints none */

void run_begin(run *x, const machine *m, core *k, report *r) {
    *x = (run){m, m->device, r, k,
               .mine = {.rank = m->rank, .solve_joules = NAN, .sm_clock_mhz = NAN, .memory_clock_mhz = NAN}};
}

amgscale_status run_check_options(const machine *m, const options *o, fault *f) {
    const backend *b = &m->device->backend;
    if (o->spmv == SPMV_CUSPARSE && !b->library_plan)
        fault_set(f, AMGSCALE_MACHINE,
                  "--spmv cusparse needs the cuda back end, and this run has %s; use --spmv native", b->name);
    if (!f->status) audit_check(b, o, f);
    return group_agree(m->group, f);
}

void run_describe(run *x, const linear_problem *p) {
    report *r = x->report;
    options *o = &r->options;
    if (o->energy == ENERGY_AUTO)
        o->energy = sensors_exist(&x->device->backend) && o->out[0] ? ENERGY_ON : ENERGY_OFF;
    SET_TEXT(r->setting.solver, options_choice(o, "solver"));
    SET_TEXT(r->setting.solver_version, x->peer ? text_of(&x->peer->version) : AMGSCALE_VERSION);
    facts_add(&r->provenance, "solver_settings", x->peer ? text_of(&x->peer->settings) : "");
    facts_add(&r->provenance, "solver_library",
              x->peer ? loaded_identity(x->peer->adapter->library_code).text : "");
    if (o->pc == PC_ASM && o->block_launch != LAUNCH_FUSED && !x->device->backend.triangles_plan)
        facts_add(&r->notes, "block_launch",
                  "--block-launch has no effect without the cuda back end: all blocks run in one launch");
    if (o->verify_halos)
        facts_add(&r->notes, "verify_halos",
                  "every message is checked: counts hold, but times include the checks");
    collect_problem(r, p);
    machine_describe(x->machine, p->place, r);
}

void run_progress(run *x, const char *format, ...) {
    double now = host_seconds();
    if (x->machine->rank != json_rank_for_messages(x->machine->ranks) || !x->report->options.print ||
        now - x->last_progress < PROGRESS_INTERVAL || device_failed(x->device))
        return;
    x->last_progress = now;
    char text[128];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(stderr, "[%6.1f s] %s\n", now - x->began, text);
}

/* Barriers stand on both sides of a step, outside its time. */
static void meet(const run *x) { MPI_Barrier(x->machine->group); }

void run_begin_assembly(run *x) {
    meet(x);
    core_begin_assembly(x->core);
}

void run_end_assembly(run *x) {
    x->mine.assemble_seconds = core_stop_clock(x->core);
    meet(x);
    core_check_assembly(x->core);
}

static void begin_peer_step(run *x, ledger_phase phase, ledger_operation first) {
    core_check_messages(x->core, VERIFY_NOTHING);
    core_enter_phase(x->core, phase, first, false);
    core_start_clock(x->core, phase == PHASE_SOLVE_PROFILED);
}

void run_set_up(run *x, ledger_phase phase, solver_observer observer, double *seconds) {
    comm *c = x->machine->comm;
    double rest = 0; /* an observer may have added to `seconds` on the way */
    meet(x);
    if (x->peer) {
        begin_peer_step(x, phase, OP_FORMAT);
        peer_set_up(x->peer);
        rest = core_stop_clock(x->core);
    } else {
        rest = core_set_up(x->core, phase, options_for_solver(&x->report->options), observer);
        /* Or the first timed solve would repeat the attempt that the cold one gave up. */
        comm_keep_plain(c, false);
        if (x->report->result.gershgorin_retry && !c->failed) solver_retreat(x->core->solver);
        comm_keep_plain(c, true);
    }
    meet(x);
    *seconds += rest;
    if (x->peer) comm_agree(c);
}

solve_result run_solve(run *x, ledger_phase phase, double *seconds) {
    solve_result result;
    meet(x);
    if (x->peer) {
        begin_peer_step(x, phase, OP_VECTOR);
        result = peer_solve(x->peer);
        *seconds = core_stop_clock(x->core);
    } else
        *seconds = core_solve(x->core, phase, x->stop, x->guess, &result);
    meet(x);
    if (x->peer) comm_agree(x->machine->comm);
    return result;
}

void run_tear_down(run *x) {
    if (x->peer) peer_tear_down(x->peer);
    core_tear_down(x->core);
}

void run_confirm(run *x, solve_result *result) {
    const solver *own = x->core->solver;
    if (x->peer)
        core_confirm(x->core, PHASE_OUTPUT, &x->peer->check, x->peer->x, x->peer->r, x->stop.rtol, result);
    else
        core_confirm(x->core, PHASE_OUTPUT, &own->check, own->x, own->r, x->stop.rtol, result);
}

void run_conclude(run *x, solve_result result) {
    report *r = x->report;
    r->result.gershgorin_retry =
        x->core->solver && x->core->solver->pc.amg && x->core->solver->pc.amg->cautious;
    options in_effect = r->options;
    in_effect.graph = x->core->solver ? x->core->solver->graph : GRAPH_OFF;
    SET_TEXT(r->result.graph, options_choice(&in_effect, "graph"));
    r->result.iterations = result.iterations;
    r->result.rhs_norm = result.rhs_norm;
    r->result.residual = result.residual;
    r->status = result.outcome == CG_CONVERGED    ? RUN_CONVERGED
                : result.outcome == CG_FIXED_WORK ? RUN_FIXED_WORK
                                                  : RUN_NOT_CONVERGED;
    const phrase mean = result.outcome == CG_INCONSISTENT
                            ? phrase_of(": it is about %.1e in size", result.mean)
                            : (phrase){""};
    if (r->status == RUN_NOT_CONVERGED)
        fault_set(&r->fault, AMGSCALE_NOT_CONVERGED,
                  "not converged: the residual is %.2e after %d iterations; %s%s", result.residual,
                  result.iterations, outcome_text(result.outcome), mean.text);
}

static void study_peer(run *x) {
    const machine *m = x->machine;
    collect_peer_levels(x->report, m->group, x->peer);
    x->mine.solve_profiled_seconds = NAN;
    if (!report_has_traffic(x->report)) return;
    run_solve(x, PHASE_SOLVE_PROFILED, &x->mine.solve_profiled_seconds);
    if (!m->comm->failed && !traffic_book(m->group))
        facts_add(&x->report->notes, "patterns",
                  "the library's sends and receives do not pair up, so its patterns are left out");
    collect_patterns(x->report, m->group, &m->comm->patterns);
}

/* The levels as the timed solves left them, and their times. */
void run_study_levels(run *x) {
    if (x->peer) {
        study_peer(x);
        return;
    }
    collect_levels(x->report, x->machine->group, x->core->solver);
    const int graph = x->core->solver->graph;
    x->core->solver->graph = GRAPH_OFF;
    run_solve(x, PHASE_SOLVE_PROFILED, &x->mine.solve_profiled_seconds);
    x->core->solver->graph = graph;
    if (!x->report->options.audit || x->machine->comm->failed) return;
    /* The driver would see the checks' copies, which the ledger leaves out. */
    x->machine->comm->verifier.mode = VERIFY_NOTHING;
    comm_keep_plain(x->machine->comm, false);
    audit_solve(x->report, x->machine->group, x->core->solver);
    core_check_messages(x->core, VERIFY_NOTHING);
    solver_capture(x->core->solver); /* with the checks again */
    comm_keep_plain(x->machine->comm, true);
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

void run_collect(run *x, const double *solve_seconds) {
    measure_machine(x);
    collect_results(x->report, x->machine->group, &x->device->ledger, &x->mine, solve_seconds);
}
