/* Conjugate gradients. */
#include "solver/methods.h"
#include "solver/recurrence.h"

static amg_precision working_precision(const solver *s) { return s->narrow ? FP32 : FP64; }

/* In fp32, q leaves half of its array free. */
static void *working_residual(const solver *s) {
    return s->narrow ? (void *)((float *)s->q + rows_of(s)) : s->inner.r;
}

static cg_vectors vectors_of(const solver *s, const void *q, const void *zs) {
    return (cg_vectors){&s->progress->state, s->inner.x,  s->inner.r, working_precision(s),
                        working_residual(s), s->p,        q,          s->pc.precision,
                        s->pc.scale,         s->pc.input, zs};
}

/* Without `q`, only hands the present r to the preconditioner. */
static void update_residual(solver *s, const void *q) {
    device *d = s->comm->device;
    const int64_t rows = rows_of(s), real = (int64_t)precision_bytes(s->pc.precision),
                  scaled = s->pc.scale != NULL;
    const bool diagonal = preconditioner_is_diagonal(&s->pc);
    cg_vectors k = vectors_of(s, q, NULL);
    LAUNCH_WITH(d, cg_residual, with_sums(each(rows_of(s)), s->sums + SUM_RR, diagonal ? 2 : 1), &k);
    ledger_work(&d->ledger, rows * ((q ? 2 : 0) + 3 + scaled + (diagonal ? 2 : 0)),
                rows * ((q           ? 3 * (int64_t)precision_bytes(k.working)
                         : s->narrow ? 12
                                     : 8) +
                        real * (1 + scaled)));
}

/* Without `zs`, only brings x up to date. */
static void update_direction(solver *s, const void *zs) {
    device *d = s->comm->device;
    const int64_t rows = rows_of(s), real = (int64_t)precision_bytes(s->pc.precision),
                  scaled = s->pc.scale != NULL;
    cg_vectors k = vectors_of(s, NULL, zs);
    LAUNCH_WITH(d, cg_direction, each(rows_of(s)), &k);
    const int64_t of_p = (int64_t)precision_bytes(k.working);
    ledger_work(&d->ledger, rows * (zs ? 4 + scaled : 2),
                rows * (16 + of_p + (zs ? of_p + real * (1 + scaled) : 0)));
}

/* Adds `count` sums from `first` on over the ranks, for the step. The scalars stay on the device. */
static void advance(solver *s, int first, int count, cg_stage stage) {
    comm_add_up_and_step(s->comm, s->sums + first, count, (cg_step_args){s->progress, s->sums, stage});
}

/* The new residual's norm needs a third reduction. The test can look ahead instead, for which the product
 * reads r too. Reading this many rows takes a GPU as long as a sum by peer stores. */
static bool test_looks_ahead(const solver *s) {
    const amg_global rows_of_a_sum = 2000000;
    const comm *c = s->comm;
    return c->size > 1 && !(comm_sums_by_peers(c) && s->system->a.space.total >= c->size * rows_of_a_sum);
}

static void iterate(solver *s) {
    comm *c = s->comm;
    const bool looks_ahead = test_looks_ahead(s);
    const void *zs = preconditioner_apply(c, &s->pc, s->sums + SUM_RSZS);
    device_scope(c->device, 0, OP_VECTOR);
    const int first = looks_ahead ? SUM_RR : SUM_RSRS; /* or r.r has been summed already */
    advance(s, first, CG_SUMS - first, CG_AFTER_PRECONDITIONER);
    update_direction(s, zs);

    update product = {.x = {s->p, 1}, .y = s->q, .dot = {s->p, looks_ahead ? working_residual(s) : NULL}};
    solver_multiply(s, product, s->sums + SUM_PQ);

    device_scope(c->device, 0, OP_VECTOR);
    advance(s, SUM_PQ, AMG_SUMS, looks_ahead ? CG_BEFORE_UPDATE : CG_AFTER_PRODUCT);
    update_residual(s, s->q);
    if (!looks_ahead) advance(s, SUM_RR, 1, CG_AFTER_UPDATE);
}

void cg_capture(solver *s) {
    comm_graph_free(s->comm->device, &s->iteration);
    comm_graph_begin(s->comm, &s->iteration, s->graph == GRAPH_ON ? &s->progress->go_on : NULL);
    iterate(s);
    comm_graph_end(s->comm, &s->iteration);
}

/* How many iterations to issue before the host looks. One too many does no harm but takes its time, so this
 * allows for a digit an iteration, or for twice the pace so far. */
static int iterations_ahead(const solver *s, double reference) {
    const cg_state *state = &s->known.state;
    if (!s->runs_ahead || !s->known.passes) return 1;
    const double gained = -log10(sqrt(state->rr) / reference), left = log10(state->rr / state->target) / 2;
    const double ahead = left / fmax(1, 2 * gained / state->iterations);
    const int most = AMG_MIN(AMG_MIN(2 * s->known.passes, CG_BURST), state->limit - state->iterations);
    return (int)fmax(1, fmin(ahead, most));
}

/* Runs one iteration or many. Then the host knows their outcome and residuals. */
static void run_burst(solver *s, double reference) {
    comm *c = s->comm;
    cg_progress *known = &s->known;
    const int first = known->state.iterations + 1, passes = known->passes,
              ahead = iterations_ahead(s, reference);
    const int graph = s->needs_warming ? GRAPH_OFF : s->graph;
    s->needs_warming = false;
    for (int i = 0; i < ahead; i++)
        if (graph == GRAPH_OFF)
            iterate(s);
        else
            comm_graph_run(c, &s->iteration);
    if (c->failed) device_wait(c->device); /* which a download then does not do */
    device_download(c->device, known, s->progress,
                    graph == GRAPH_ON || ahead > 1 ? sizeof *known : offsetof(cg_progress, rr), CAUSE_SCALAR);
    if (graph != GRAPH_OFF) comm_graph_book(c, &s->iteration, c->failed ? 0 : known->passes - passes);
    if (c->failed) known->state.outcome = CG_NOT_FINITE;

    const int last = known->state.iterations;
    for (int i = first; i < last; i++) note_residual(s, i, sqrt(known->rr[i % CG_BURST]) / reference);
    announce_residual(s, last, sqrt(known->state.rr) / reference);
}

/* How far the residual may fall in fp32 before it is replaced by the true one (van der Vorst and Ye 2000).
 * Rounding has then changed it by a few percent at most, so CG can keep its direction. That must also hold in
 * the norm of the preconditioner, which can fall much faster where coefficients jump. */
static const double NARROW_REACH = 1e-4, NARROW_RZ_REACH = 1e-5 * 1e-5;

/* The steps are even, and the last ends at the tolerance. */
static double next_tolerance(const solver *s, double left) {
    if (!s->narrow || s->fixed_work || s->rtol >= left) return s->rtol;
    const double steps = ceil(log(s->rtol / left) / log(NARROW_REACH) - 0.25);
    return steps > 1 ? left * pow(s->rtol / left, 1 / steps) : s->rtol;
}

/* A later run in fp32 has no further to go than the first, so it gets twice its iterations. */
static int iteration_limit(const solver *s, int done) {
    if (!s->narrow || s->fixed_work || !done) return s->max_it;
    return (int)fmin(s->max_it, done + 2.0 * s->first_run + 4);
}

/* Iterates from the present x and r until there is an outcome, or the true residual is due. */
void cg_run(solver *s, solve_result *result) {
    device *d = s->comm->device;
    const double norm = result->reference, tolerance = next_tolerance(s, result->left);
    const cg_state *state = &s->known.state;
    s->known = (cg_progress){{.unit = 1 / norm,
                              .target = (tolerance * norm) * (tolerance * norm),
                              .r_unit = s->narrow ? 1 / norm : 1,
                              .from_r_unit = s->narrow ? norm : 1,
                              .rz = s->resumes ? state->rz : 0,
                              .rz_reach = s->narrow && !s->fixed_work ? NARROW_RZ_REACH : 0,
                              .iterations = result->iterations,
                              .limit = iteration_limit(s, result->iterations),
                              .diagonal = preconditioner_is_diagonal(&s->pc),
                              .floats = s->system->floating.count > 0,
                              .deflated = s->system->floating.deflated}};
    device_scope(d, 0, OP_VECTOR);
    device_upload(d, s->progress, &s->known, offsetof(cg_progress, rr), CAUSE_SCALAR);
    if (!s->resumes) {
        device_zero(d, s->p, (size_t)rows_of(s) * sizeof *s->p);
        ledger_work(&d->ledger, 0, rows_of(s) * (int64_t)sizeof *s->p);
    }
    update_residual(s, NULL);
    if (!test_looks_ahead(s)) comm_add_up(s->comm, s->sums + SUM_RR, 1, FP64);
    while (!state->outcome) run_burst(s, norm);
    update_direction(s, NULL);
    const bool pauses = state->outcome == CG_CONVERGED && state->rr > (s->rtol * norm) * (s->rtol * norm);
    s->resumes = pauses && state->alpha != 0; /* or a pass after the last has changed the direction */
    result->outcome = !pauses                         ? state->outcome
                      : state->iterations < s->max_it ? CG_RUNNING
                                                      : CG_OUT_OF_ITERATIONS;
    if (!result->iterations) s->first_run = state->iterations;
    result->iterations = state->iterations;
}
