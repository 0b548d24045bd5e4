/* Sets a solver up and takes it down. */
#include "solver/solver.h"

#include <stdlib.h>

solver *solver_create(comm *c, const linear_system *system, const options *o, solver_observer observer) {
    device *d = c->device;
    const matrix *a = &system->a;
    solver *s = HOST_NEW(solver, 1);
    *s = (solver){.comm = c, .system = system, .observer = observer, .rtol = o->rtol, .max_it = o->max_it};
    amg_settings settings = {.precision = o->precision == PRECISION_MIXED ? FP32 : FP64,
                             .format = o->spmv == SPMV_CUSPARSE ? FORMAT_LIBRARY : FORMAT_SLICES,
                             .coarse_rows = o->coarse_rows,
                             .rank_rows = o->rank_rows,
                             .lanczos_steps = o->lanczos_steps,
                             .level_done = observer.level_done,
                             .context = observer.context};

    device_scope(d, 0, OP_FORMAT);
    s->layout = layout_create(d, a, settings.format);
    s->pc = preconditioner_create(c, o->pc, &settings, system, &s->layout);

    /* These come last, so that they take the place of set-up's work arrays. */
    device_scope(d, 0, OP_FORMAT);
    s->a = operator_create(d, &s->layout, (entry_scaling){0}, FP64);
    s->given_layout = layout_create(d, a, FORMAT_ROWS);
    s->given = operator_create(d, &s->given_layout, (entry_scaling){0}, FP64);
    s->x = DEVICE_NEW(d, double, s->layout.columns);
    s->p = DEVICE_NEW(d, double, s->layout.columns);
    s->r = DEVICE_NEW(d, double, a->rows.rows);
    s->q = DEVICE_NEW(d, double, a->rows.rows);
    s->sums = DEVICE_ZEROS(d, double, CG_SUMS);
    s->state = DEVICE_NEW(d, cg_state, 1);
    s->host_state = device_alloc_pinned(d, sizeof *s->host_state);
    if (comm_agree(c)) return s;
    /* MPI calls cannot be captured. */
    s->use_graph = o->graph == SWITCH_ON && c->size == 1 && d->backend.graph_begin;
    cg_capture(s);
    device_scope(d, 0, OP_FORMAT);
    device_wait(d);
    return s;
}

bool solver_retreat(solver *s) {
    if (!preconditioner_retreat(&s->pc)) return false;
    cg_capture(s);
    return true;
}

void solver_destroy(solver *s) {
    if (!s) return;
    device *d = s->comm->device;
    device_free_pinned(d, s->host_state);
    device_graph_free(d, &s->iteration);
    preconditioner_free(d, &s->pc);
    operator_free(d, &s->a), operator_free(d, &s->given);
    layout_free(d, &s->layout), layout_free(d, &s->given_layout);
    device_free(d, s->x), device_free(d, s->r), device_free(d, s->p), device_free(d, s->q);
    device_free(d, s->sums), device_free(d, s->state);
    list_free(&s->history);
    free(s);
}

const char *outcome_text(cg_outcome outcome) {
    switch (outcome) {
    case CG_CONVERGED: return "converged";
    case CG_OUT_OF_ITERATIONS: return "--max-it was reached";
    case CG_STAGNATED: return "the true residual stopped falling, so rounding keeps --rtol out of reach";
    case CG_INDEFINITE_PRECONDITIONER: return "the preconditioner is not positive definite";
    case CG_INDEFINITE_MATRIX: return "the matrix is not positive definite";
    default: return "a value was not finite";
    }
}
