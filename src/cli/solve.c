/* amgscale solve: from the command line to the last record. */
#include "cli/commands.h"
#include "cli/measure.h"
#include "comm/aware.h"
#include "comm/group.h"
#include "peer/modules.h"
#include "record/dump.h"
#include "record/files.h"
#include "record/json.h"
#include "record/provenance.h"
#include "record/record.h"
#include "record/tables.h"

#include <stdlib.h>

static void describe_run(report *r, const machine *m, const poisson_problem *problem, const peer *other,
                         int argc, char **argv) {
    const device_identity *identity = &m->device->backend.identity;
    SET_TEXT(r->setting.solver, options_choice(&r->options, "solver"));
    SET_TEXT(r->setting.solver_version, other->adapter ? text_of(&other->version) : AMGSCALE_VERSION);
    facts_add(&r->provenance, "solver_settings", text_of(&other->settings));
    r->setting.unknowns = problem->unknowns, r->setting.nonzeros = problem->nonzeros;
    SET_TEXT(r->setting.grid, phrase_triple(r->options.grid).text);
    int at[3] = {0};
    grid_locate(&problem->model.mesh, m->rank, at);
    rank_place mine = {m->rank, m->node_number, at[0], at[1], at[2]};
    provenance_of_rank(&mine, identity);
    r->places = group_gather(m->group, &mine, 1, sizeof mine);
    provenance_of_build(&r->provenance);
    provenance_of_run(&r->provenance, identity, argc, argv);
}

/* Whatever is wrong with the outputs shows here, before any work. */
static void open_outputs(const report *r, fault *f) {
    const options *o = &r->options;
    if (o->out[0] && !file_may_write(o->out, o->overwrite, f)) return;
    if (o->dump[0] && !dump_prepare(o->dump, o->overwrite, f)) return;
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

static void run_job(report *r, int argc, char **argv, fault *f) {
    int ranks = 0;
    poisson_problem problem = {0};
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    /* Other ranks may have seen another config file, or none. */
    MPI_Bcast(&r->options, sizeof r->options, MPI_BYTE, 0, MPI_COMM_WORLD);
    MPI_Bcast(f, sizeof *f, MPI_BYTE, 0, MPI_COMM_WORLD);
    if (f->status || !poisson_describe(&problem, &r->options, ranks, f)) return;

    const peer_adapter *adapter = load_adapter(r, f);
    if (f->status) return;

    machine m = {0};
    peer other = {0};
    if (!machine_open(&m, r, f) && adapter) {
        peer_open(&other, adapter, m.comm, &r->options,
                  (peer_sizes){problem.unknowns, problem.largest.entries});
        *f = m.device->fault;
    }
    if (!f->status) {
        describe_run(r, &m, &problem, &other, argc, argv);
        if (m.rank == 0) open_outputs(r, f);
    }
    if (!group_agree(m.group, f)) {
        measure(&m, &problem, adapter ? &other : NULL, r);
        if (m.rank == 0) close_outputs(r, f);
    }
    peer_close(&other);
    machine_close(&m);
}

int command_solve(int argc, char **argv) {
    fault f = {0};
    report *r = HOST_NEW(report, 1);
    bool understood = read_options(&r->options, false, argc, argv, &f);
    if (understood || launcher_rank() >= 0) {
        provenance_of_environment(&r->environment); /* before MPI_Init adds variables of its own */
        bool wants_gpu = r->options.backend == BACKEND_AUTO || r->options.backend == BACKEND_CUDA;
        if (understood && wants_gpu && launcher_node_rank() >= 0)
            backend_choose_gpu_early(launcher_node_rank());
        MPI_Init(NULL, NULL);
        run_job(r, argc, argv, &f);
    }
    report_free(r);
    free(r);
    return exit_with(&f);
}
