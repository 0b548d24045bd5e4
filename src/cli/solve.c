/* amgscale solve: from the command line to the last record. */
#include "cli/commands.h"
#include "cli/job.h"
#include "comm/group.h"
#include "peer/modules.h"
#include "record/collect.h"
#include "record/dump.h"
#include "record/files.h"
#include "record/json.h"
#include "record/record.h"
#include "record/tables.h"
#include "run/measure.h"

static void describe_run(report *r, const machine *m, const linear_problem *p, const peer *other) {
    SET_TEXT(r->setting.solver, options_choice(&r->options, "solver"));
    SET_TEXT(r->setting.solver_version, other->adapter ? text_of(&other->version) : AMGSCALE_VERSION);
    facts_add(&r->provenance, "solver_settings", text_of(&other->settings));
    if (r->options.verify_halos)
        facts_add(&r->notes, "verify_halos",
                  "every message is checked: counts hold, but times include the checks");
    collect_problem(r, p);
    machine_describe(m, p->place, r);
}

/* Whatever is wrong with the outputs shows here, before any work. */
static void check_outputs(const options *o, fault *f) {
    if (o->out[0] && !file_may_write(o->out, o->overwrite, f)) return;
    if (o->dump[0]) dump_prepare(o->dump, o->overwrite, f);
}

/* Earlier results are replaced only now, when the input is known to be good. */
static void open_outputs(const report *r, fault *f) {
    const options *o = &r->options;
    if (o->out[0] && !record_write(r, o->out, o->overwrite, f)) return;
    if (o->dump[0] && o->overwrite && !dump_clear(o->dump, f)) return;
    if (!o->json) print_setting(stdout, r);
}

/* The results are printed even if the record cannot be written. */
static void close_outputs(report *r, fault *f) {
    options *o = &r->options;
    if (r->status == RUN_FAILED) *f = r->fault;
    if (o->out[0] && !record_write(r, o->out, true, f)) o->out[0] = '\0';
    if (r->finished) (o->json ? json_print_report : print_results)(stdout, r);
    fflush(stdout);
    if (!f->status) *f = r->fault;
}

/* Collective. NULL for our own solver, or with a fault. A library without CUDA settles --backend auto. */
static const peer_adapter *load_adapter(report *r, fault *f) {
    options *o = &r->options;
    if (o->solver == SOLVER_AMGSCALE) return NULL;
    const peer_adapter *adapter = peer_module_load(o->solver, f);
    if (group_agree(MPI_COMM_WORLD, f)) return NULL;
    if (o->backend == BACKEND_AUTO && !adapter->runs_on_cpu) o->backend = BACKEND_CUDA;
    if (o->backend == BACKEND_AUTO && !adapter->runs_on_gpu) {
        o->backend = BACKEND_CPU;
        r->setting.cpu_fallback = true;
        facts_add(&r->notes, "cpu_fallback",
                  "--backend auto fell back to the CPU: the solver was built without CUDA");
    }
    return adapter;
}

static void run_job(report *r, fault *f) {
    int ranks = 0;
    linear_problem p = {0};
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (!problem_describe(&p, &r->options, ranks, f)) return;

    const peer_adapter *adapter = load_adapter(r, f);
    if (f->status) return;

    machine m = {0};
    peer other = {0};
    if (!machine_open(&m, MPI_COMM_WORLD, r, f) && m.rank == 0) check_outputs(&r->options, f);
    if (!group_agree(m.group, f) && !problem_load(&p, &r->options, m.group, f) && adapter) {
        peer_open(&other, adapter, m.comm, &r->options, (peer_sizes){p.unknowns, p.largest.entries});
        *f = m.device->fault;
    }
    if (!f->status) {
        describe_run(r, &m, &p, &other);
        if (m.rank == 0) open_outputs(r, f);
    }
    if (!job_agree_to_start(r, &m, f)) {
        measure(&m, &p, adapter ? &other : NULL, r);
        if (m.rank == 0) close_outputs(r, f);
    }
    peer_close(&other);
    machine_close(&m);
    problem_free(&p);
}

static bool read_solve_options(options *o, int argc, char **argv, fault *f) {
    return read_options(o, false, argc, argv, f);
}

int command_solve(int argc, char **argv) {
    return job_main((job_steps){read_solve_options, run_job}, argc, argv);
}
