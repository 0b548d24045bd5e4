/* Conjugate gradients, with two reductions an iteration. */
#include "solver/methods.h"

static cg_vectors vectors_of(const solver *s, const double *q, const void *zs) {
    return (cg_vectors){&s->progress->state, s->x,        s->r,        s->p, q,
                        s->pc.precision,     s->pc.scale, s->pc.input, zs};
}

/* Without `q`, only hands the present r to the preconditioner. */
static void update_residual(solver *s, const double *q) {
    device *d = s->comm->device;
    const int64_t rows = rows_of(s), real = (int64_t)precision_bytes(s->pc.precision),
                  scaled = s->pc.scale != NULL;
    const bool diagonal = preconditioner_is_diagonal(&s->pc);
    cg_vectors k = vectors_of(s, q, NULL);
    LAUNCH_WITH(d, cg_residual, with_sums(each(rows_of(s)), s->sums + SUM_RR, diagonal ? 2 : 1), &k);
    ledger_work(&d->ledger, rows * ((q ? 2 : 0) + 3 + scaled + (diagonal ? 2 : 0)),
                rows * ((q ? 24 : 8) + real * (1 + scaled)));
}

/* Without `zs`, only brings x up to date. */
static void update_direction(solver *s, const void *zs) {
    device *d = s->comm->device;
    const int64_t rows = rows_of(s), real = (int64_t)precision_bytes(s->pc.precision),
                  scaled = s->pc.scale != NULL;
    cg_vectors k = vectors_of(s, NULL, zs);
    LAUNCH_WITH(d, cg_direction, each(rows_of(s)), &k);
    ledger_work(&d->ledger, rows * (zs ? 4 + scaled : 2), rows * (zs ? 32 + real * (1 + scaled) : 24));
}

static void upload_state(solver *s) {
    device_upload(s->comm->device, s->progress, &s->known, offsetof(cg_progress, rr), CAUSE_SCALAR);
}

/* On one rank the scalars never leave the device. On several, the host has them for MPI anyway. */
static void advance(solver *s, cg_stage stage) {
    comm *c = s->comm;
    if (c->size == 1) {
        LAUNCH(c->device, cg_step, each(1), s->progress, s->sums, stage);
        return;
    }
    if (stage == CG_AFTER_UPDATE) return;
    double sums[CG_SUMS] = {0};
    int first = stage == CG_AFTER_PRODUCT ? SUM_PQ : SUM_RR;
    device_download(c->device, sums + first, s->sums + first, AMG_SUMS * sizeof *sums, CAUSE_SCALAR);
    comm_sum(c, sums + first, AMG_SUMS);
    cg_advance(&s->known.state, sums, stage);
    if (stage == CG_AFTER_PRODUCT) cg_advance(&s->known.state, sums, CG_BEFORE_UPDATE);
    upload_state(s);
}

static void iterate(solver *s) {
    comm *c = s->comm;
    const void *zs = preconditioner_apply(c, &s->pc, s->sums + SUM_RSZS);
    device_scope(c->device, 0, OP_VECTOR);
    advance(s, CG_AFTER_PRECONDITIONER);
    update_direction(s, zs);

    device_scope(c->device, 0, OP_PRODUCT);
    update product = {.x = {s->p, 1}, .y = s->q, .dot = {s->p, c->size > 1 ? s->r : NULL}};
    operator_apply(c, &s->a, product, s->sums + SUM_PQ);

    device_scope(c->device, 0, OP_VECTOR);
    advance(s, CG_AFTER_PRODUCT);
    update_residual(s, s->q);
    advance(s, CG_AFTER_UPDATE);
}

void solver_capture(solver *s) {
    device *d = s->comm->device;
    if (s->graph == GRAPH_OFF) return;
    device_graph_free(d, &s->iteration);
    device_graph_begin(d, &s->iteration, s->graph == GRAPH_ON ? &s->progress->go_on : NULL);
    iterate(s);
    device_graph_end(d, &s->iteration);
}

/* How many iterations to issue before the host looks. One too many does no harm but takes its time, so this
 * allows for a digit an iteration, or for twice the pace so far. */
static int iterations_ahead(const solver *s, double rhs_norm) {
    const cg_state *state = &s->known.state;
    if (!s->runs_ahead || !s->known.passes) return 1;
    const double gained = -log10(sqrt(state->rr) / rhs_norm), left = log10(state->rr / state->target) / 2;
    const double ahead = left / fmax(1, 2 * gained / state->iterations);
    const int most = AMG_MIN(AMG_MIN(2 * s->known.passes, CG_BURST), state->limit - state->iterations);
    return (int)fmax(1, fmin(ahead, most));
}

/* Runs one iteration or many. Then the host knows their outcome and residuals. */
static void run_burst(solver *s, double rhs_norm) {
    device *d = s->comm->device;
    cg_progress *known = &s->known;
    const int first = known->state.iterations + 1, passes = known->passes,
              ahead = iterations_ahead(s, rhs_norm);
    for (int i = 0; i < ahead; i++)
        if (s->graph == GRAPH_OFF)
            iterate(s);
        else
            device_graph_run(d, &s->iteration);
    if (s->comm->size == 1)
        device_download(d, known, s->progress,
                        s->graph == GRAPH_ON || ahead > 1 ? sizeof *known : offsetof(cg_progress, rr),
                        CAUSE_SCALAR);
    if (s->graph != GRAPH_OFF) device_graph_book(d, &s->iteration, known->passes - passes);

    const int last = known->state.iterations;
    for (int i = first; i < last; i++) note_residual(s, i, sqrt(known->rr[i % CG_BURST]) / rhs_norm);
    announce_residual(s, last, sqrt(known->state.rr) / rhs_norm);
}

/* Iterates from the present x and r, with a fresh direction, until there is an outcome. */
void cg_run(solver *s, solve_result *result) {
    device *d = s->comm->device;
    const double norm = result->rhs_norm;
    const cg_state *state = &s->known.state;
    s->known = (cg_progress){{.unit = 1 / norm,
                              .target = (s->rtol * norm) * (s->rtol * norm),
                              .iterations = result->iterations,
                              .limit = s->max_it,
                              .diagonal = preconditioner_is_diagonal(&s->pc)}};
    device_scope(d, 0, OP_VECTOR);
    upload_state(s);
    device_zero(d, s->p, (size_t)rows_of(s) * sizeof *s->p);
    update_residual(s, NULL);
    while (!state->outcome) run_burst(s, norm);
    update_direction(s, NULL);
    result->outcome = state->outcome;
    result->iterations = state->iterations;
}
