/* A solver's life, and the frame of each call. */
#include "api/handle.h"

#include "capture/other_mpi.h"
#include "comm/group.h"
#include "comm/watch.h"
#include "run/transport.h"

#include <stdlib.h>
#include <string.h>

static bool mpi_is_running(void) {
    int started = 0, finished = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&finished);
    return started && !finished;
}

static bool check_communicator(MPI_Comm communicator, fault *f) {
    int between_groups = 0;
    char mismatch[OTHER_MPI_TEXT];
    if (finds_other_mpi(mismatch)) return fault_set(f, AMGSCALE_MACHINE, "%s", mismatch);
    if (!mpi_is_running()) return fault_set(f, AMGSCALE_BAD_INPUT, "MPI is not running; call MPI_Init first");
    if (communicator == MPI_COMM_NULL)
        return fault_set(f, AMGSCALE_BAD_INPUT, "the communicator is MPI_COMM_NULL");
    MPI_Comm_test_inter(communicator, &between_groups);
    return !between_groups || fault_set(f, AMGSCALE_BAD_INPUT, "the communicator is an intercommunicator");
}

static void forget_results(amgscale_solver *s) {
    columns_set_unknown(result_columns, &s->known);
    s->levels = UNKNOWN_COUNT;
    s->update_seconds = NAN;
}

const char *amgscale_version(void) { return AMGSCALE_VERSION; }

amgscale_status amgscale_create(MPI_Comm communicator, amgscale_solver **solver_made) {
    if (!solver_made) return AMGSCALE_BAD_INPUT;
    amgscale_solver *s = *solver_made = HOST_NEW(amgscale_solver, 1);
    s->group = MPI_COMM_NULL;
    s->plain_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    call_begin_local(s);
    options_defaults(&s->asked);
    s->asked.timeout = 0; /* only an application knows how long its ranks may lag */
    forget_results(s);
    if (check_communicator(communicator, &s->fault)) {
        MPI_Comm_dup(communicator, &s->group);
        MPI_Comm_set_name(s->group, "amgscale harness");
        watch_errors(s->group); /* the application's may return, and nothing here looks at MPI's results */
    }
    return call_end_local(s);
}

void amgscale_destroy(amgscale_solver *s) {
    /* After MPI_Finalize, as in a late destructor, the process is about to end and nothing may be called. */
    if (!s || (s->group != MPI_COMM_NULL && !mpi_is_running())) return;
    handle_close(s);
    if (s->group != MPI_COMM_NULL) MPI_Comm_free(&s->group);
    list_free(&s->history.rows);
    if (s->plain_locale) freelocale(s->plain_locale);
    free(s);
}

const char *amgscale_message(const amgscale_solver *s) { return s ? s->fault.text : "the solver is NULL"; }

/* Numbers in options, files and messages have a decimal point, whatever the application's locale. */
bool call_begin_local(amgscale_solver *s) {
    if (!s) return false;
    s->callers_locale = uselocale(s->plain_locale);
    if (s->group == MPI_COMM_NULL) return false; /* and keeps the reason */
    s->fault = (fault){0};
    return true;
}

amgscale_status call_end_local(amgscale_solver *s) {
    if (!s) return AMGSCALE_BAD_INPUT;
    uselocale(s->callers_locale);
    return s->fault.status;
}

static bool may_communicate(amgscale_solver *s) {
    return call_begin_local(s) &&
           (mpi_is_running() || fault_set(&s->fault, AMGSCALE_BAD_INPUT, "MPI_Finalize has been called"));
}

bool call_begin(amgscale_solver *s) {
    if (!may_communicate(s)) return false;
    if (!group_all(s->group, !s->changed)) group_broadcast(s->group, 0, &s->asked, sizeof s->asked);
    s->changed = false;
    if (options_watch(&s->asked)) watch_start(s->group, s->asked.timeout);
    return true;
}

static int64_t *output_reductions(const amgscale_solver *s) {
    return &s->machine.device->ledger.phases[PHASE_OUTPUT].at[0][OP_OUTPUT].count[COUNT_REDUCTIONS];
}

bool call_begin_counted(amgscale_solver *s, holding least, call_check *check, void *context, double *sums) {
    enum { CHANGED = AMG_SUMS, SHARED };
    if (!may_communicate(s) || !handle_needs(s, least)) return false;
    const int64_t before = *output_reductions(s);
    double all[SHARED];
    do {
        memset(all, 0, sizeof all);
        check(s, context, all);
        all[CHANGED] = s->changed;
        if (!comm_sum_or_refuse(s->machine.comm, all, SHARED, &s->fault)) {
            handle_close_if_failed(s);
            return false;
        }
        if (all[CHANGED] > 0) comm_broadcast(s->machine.comm, &s->asked, sizeof s->asked);
        s->changed = false;
    } while (all[CHANGED] > 0);
    s->opening = *output_reductions(s) - before;
    if (sums) memcpy(sums, all, AMG_SUMS * sizeof *sums);
    if (options_watch(&s->asked)) watch_start(s->group, s->asked.timeout);
    return true;
}

void handle_book_call(amgscale_solver *s, ledger_phase phase) {
    device *d = s->machine.device;
    *output_reductions(s) -= s->opening;
    ledger_resume(&d->ledger, phase);
    ledger_add(&d->ledger, COUNT_REDUCTIONS, s->opening);
    s->opening = 0;
}

bool handle_locate(amgscale_solver *s, array_place *place, const char *memory) {
    device *d = s->machine.device;
    if (!arrays_locate(place, d, memory, &s->fault)) return false;
    if (place->on_device && s->has_stream)
        device_follow_stream(d, s->stream);
    else if (place->on_device)
        device_wait_for_others(d);
    return true;
}

void handle_end_step(amgscale_solver *s, step_row solve) {
    solve.unknowns = s->problem.unknowns;
    solve.levels = s->levels;
    history_end_step(&s->history, solve, s->machine.rank == 0);
}

amgscale_status call_end(amgscale_solver *s) {
    watch_stop();
    return call_end_local(s);
}

amgscale_status handle_open(amgscale_solver *s) {
    if (machine_open(&s->machine, s->group, &s->report, &s->fault)) {
        machine_close(&s->machine);
        return s->fault.status;
    }
    core_begin(&s->core, s->machine.comm);
    run_begin(&s->run, &s->machine, &s->core, &s->report);
    s->lasting_notes = s->report.notes.count;
    return AMGSCALE_OK;
}

static void free_vectors(amgscale_solver *s) {
    DEVICE_FREE(s->machine.device, s->staged);
    DEVICE_FREE(s->machine.device, s->guess);
    s->run.guess = NULL;
}

void handle_close(amgscale_solver *s) {
    if (s->machine.device) {
        free_vectors(s);
        core_end(&s->core);
        machine_close(&s->machine);
    }
    problem_free(&s->problem);
    report_free(&s->report);
    s->report = (report){0};
    list_free(&s->solve_seconds);
    s->holds = HOLDS_NOTHING;
    forget_results(s);
}

bool handle_close_if_failed(amgscale_solver *s) {
    if (!s->machine.comm->failed) return false;
    s->fault = s->machine.device->fault;
    handle_close(s);
    return true;
}

void handle_clear_report(amgscale_solver *s) {
    report cleared = {.options = s->report.options, .setting = s->report.setting};
    const fact *notes = s->report.notes.items;
    for (size_t i = 0; i < s->lasting_notes; i++) facts_add(&cleared.notes, notes[i].name, notes[i].value);
    report_free(&s->report);
    s->report = cleared;

    /* These are no files, so --config cannot take the record for that of a model problem. */
    options *o = &s->report.options;
    SET_TEXT(o->matrix, s->asked.matrix[0] ? s->asked.matrix : "(an application's matrix)");
    SET_TEXT(o->rhs.path, "(an application's b)");
    o->rhs.choice = s->has_b ? RHS_FILE : RHS_ONES;
}

void handle_drop_results(amgscale_solver *s) {
    core_tear_down(&s->core);
    free_vectors(s);
    s->holds = HOLDS_MATRIX;
    forget_results(s);
    handle_clear_report(s);
    s->report.setting.unknowns = s->problem.unknowns;
    s->report.setting.nonzeros = s->problem.nonzeros;
}

bool handle_needs(amgscale_solver *s, holding least) {
    return s->holds >= least ||
           fault_set(&s->fault, AMGSCALE_BAD_INPUT,
                     s->holds == HOLDS_NOTHING ? "the solver has no matrix; call amgscale_set_matrix"
                                               : "the solver is not set up; call amgscale_setup");
}

amgscale_status handle_start_afresh(amgscale_solver *s) {
    options o = s->asked;
    o.backend = s->report.options.backend; /* as it was resolved */
    if (options_settle(&o, &s->fault) && !s->problem.suits_cg && options_need_symmetry(&o))
        fault_set(&s->fault, AMGSCALE_BAD_INPUT,
                  "the matrix is not symmetric, which CG needs; use --ksp gmres or gcr");
    if (o.partition != PARTITION_ROWS)
        fault_set(&s->fault, AMGSCALE_BAD_INPUT,
                  "--partition is for files; an application divides its own rows");
    if (o.coordinates[0] || o.near_nullspace[0])
        fault_set(&s->fault, AMGSCALE_BAD_INPUT,
                  "--coordinates and --near-nullspace name files; an application calls "
                  "amgscale_set_coordinates or amgscale_set_near_nullspace");
    hints_are_sound((system_hints){.block = AMG_MAX(o.block_size, 1)}, s->problem.own.rows, &s->fault);
    if (run_check_options(&s->machine, &o, &s->fault)) return s->fault.status;
    transport_choose(&s->machine, &o, &s->report);
    s->report.options = o;
    s->core.checks_all_messages = o.verify_halos;
    handle_drop_results(s);
    return AMGSCALE_OK;
}
