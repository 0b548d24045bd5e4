#include "solver/check.h"

#include "kernels/fixed_rows.h"

static amg_local rows_in(const solve_task *t) { return t->check->system->a.rows.rows; }

static double residual_of(const solve_task *t) { return check_residual(t->comm, t->check, t->b, t->x, t->r); }

static fixed_vectors vectors_of(const solve_task *t) {
    const fixed_rows *f = &t->check->system->fixed;
    return (fixed_vectors){f->pin, f->weight, f->sign, t->b, t->x, t->r};
}

static void solve_fixed_rows(const solve_task *t) {
    const fixed_vectors k = vectors_of(t);
    LAUNCH_WITH(t->comm->device, solve_fixed, each(rows_in(t)), &k);
    ledger_work(&t->comm->device->ledger, 2 * (int64_t)rows_in(t), 32 * (int64_t)rows_in(t));
}

/* Returns the norm of what r becomes. `weighted` gets the larger weighted norm of that and of b. */
static double free_residual(const solve_task *t, double *weighted) {
    device *d = t->comm->device;
    const fixed_vectors k = vectors_of(t);
    double sums[AMG_SUMS];
    LAUNCH_WITH(d, free_residual, with_sums(each(rows_in(t)), d->sums, AMG_SUMS), &k);
    ledger_work(&d->ledger, 9 * (int64_t)rows_in(t), 40 * (int64_t)rows_in(t));
    comm_read_sums(t->comm, sums, AMG_SUMS);
    *weighted = sqrt(fmax(sums[1], sums[2]));
    return sqrt(sums[0]);
}

typedef struct {
    double given, left, weighted; /* norms */
    removed_means means;
} residual_norms;

/* r is the given system's residual, with this norm. Solves for what the methods leave out, in `sweeps` over
 * the fixed rows and in the floating parts' constants. Then makes r what the methods work on. */
static residual_norms prepare_residual(const solve_task *t, double norm, int sweeps) {
    const linear_system *s = t->check->system;
    residual_norms n = {norm};
    for (int i = 0; i < sweeps; i++) {
        solve_fixed_rows(t);
        n.given = residual_of(t);
    }
    if (t->deflates && s->floating.deflated) {
        if (s->fixed.pin) free_residual(t, &n.weighted);
        floating_shift(t->comm, &s->floating, t->r, t->x);
        n.given = residual_of(t);
    }
    n.left = s->fixed.pin ? free_residual(t, &n.weighted) : n.given;
    if (!s->floating.count) return n;
    n.means = floating_remove_means(t->comm, &s->floating, t->r, !t->deflates);
    n.left = n.means.left;
    return n;
}

static void take_norms(solve_result *result, residual_norms n) {
    result->residual = n.given == 0 ? 0 : n.given / result->rhs_norm;
    result->left = n.left == 0 ? 0 : n.left / result->reference;
}

/* By how much the rule is tightened under a penalty. The weighted b is several times what eliminating those
 * rows would leave. And boundary values make up most of it, while the rest gives the larger errors. */
static const double PENALTY_MARGIN = 40;

/* Rows next to an eliminated boundary are a little light too, but they leave b more than this of its norm. */
static const double ORDINARY_SHARE = 0.8;

/* `share` is what the weights leave of b's norm. The whole margin holds from about a half down, so that a
 * mild penalty gives the accuracy of a large one. */
static double penalty_factor(double share) {
    return fmax(share / PENALTY_MARGIN, pow(share / ORDINARY_SHARE, 8));
}

/* A penalty's entries in b would swamp the rule, so the weights take them down to the size of the others.
 * What no x can remove of the residual leaves less of the tolerance for the rest. */
static double reference_norm(const solve_task *t, double rhs_norm, residual_norms n) {
    const fixed_rows *f = &t->check->system->fixed;
    const double share = n.weighted > 0 ? n.weighted / (f->heaviest * rhs_norm) : 1;
    const double used = n.means.removed / (t->rtol * rhs_norm), room = used < 1 ? sqrt(1 - used * used) : 1;
    return rhs_norm * fmin(fmax(room, 0.1), penalty_factor(share));
}

/* Each gains FIXED_LINKS. */
static int first_sweeps(const solve_task *t) {
    const fixed_rows *f = &t->check->system->fixed;
    return f->linked ? 3 : f->any;
}

static solve_result start_from_zero(const solve_task *t) {
    device *d = t->comm->device;
    device_scope(d, 0, OP_VECTOR);
    device_zero(d, t->x, (size_t)rows_in(t) * sizeof *t->x);
    ledger_work(&d->ledger, 0, rows_in(t) * (int64_t)sizeof *t->x);
    const double norm = copy_with_norm(t->comm, rows_in(t), t->b, t->r);
    if (!isfinite(norm)) return (solve_result){CG_NOT_FINITE, .rhs_norm = norm, .residual = 1, .left = 1};
    if (norm == 0) return (solve_result){CG_CONVERGED};

    const residual_norms n = prepare_residual(t, norm, first_sweeps(t));
    solve_result result = {.rhs_norm = norm, .reference = reference_norm(t, norm, n)};
    take_norms(&result, n);
    /* Only now is the mean that of b. Later it also holds the rounding of A x. */
    result.least = n.means.removed / norm;
    result.mean = n.means.mean;
    result.first_left = result.start_left = result.left;
    if (result.left <= t->rtol) result.outcome = CG_CONVERGED;
    return result;
}

/* The reference is that of zero, so that a good guess does not tighten the rule. */
solve_result check_start(const solve_task *t) {
    solve_result result = start_from_zero(t);
    if (!t->guess || result.outcome) return result;
    device_copy(t->comm->device, t->x, t->guess, (size_t)rows_in(t) * sizeof *t->x);
    take_norms(&result, prepare_residual(t, residual_of(t), first_sweeps(t)));
    const bool leaves_no_work = t->fixed_work && result.left <= t->rtol;
    if (leaves_no_work || !(result.left < result.first_left)) return start_from_zero(t);
    result.start_left = result.left;
    if (result.left <= t->rtol) result.outcome = CG_CONVERGED;
    return result;
}

/* Below this true residual, a method's breakdown is put down to rounding and not to the system. */
static const double SOLVED = 1e-6;

/* Fixed work goes on from the true residual. If that gives a method nothing to do, it starts over from zero.
 */
static void continue_fixed_work(const solve_task *t, solve_result *result) {
    const int done = result->iterations;
    const bool broke = result->outcome == CG_INDEFINITE_MATRIX || result->outcome == CG_NOT_FINITE ||
                       result->outcome == CG_INDEFINITE_PRECONDITIONER;
    if (!isfinite(result->left) || t->comm->failed)
        result->outcome = CG_NOT_FINITE;
    else if (done >= t->max_it)
        result->outcome = CG_FIXED_WORK;
    else if (broke && result->left > SOLVED)
        return;
    else if (done == result->started)
        result->outcome = CG_NO_WORK;
    else if (done == result->checked || result->left <= t->rtol) {
        *result = start_from_zero(t);
        result->iterations = result->started = done;
    } else
        result->outcome = CG_RUNNING;
    result->checked = done;
}

void check_pass(const solve_task *t, solve_result *result) {
    const double before = result->left;
    take_norms(result, prepare_residual(t, residual_of(t), t->check->system->fixed.linked));
    if (t->fixed_work)
        continue_fixed_work(t, result);
    else if (result->left <= t->rtol)
        result->outcome = CG_CONVERGED;
    else if (result->outcome == CG_RUNNING && !(result->left < before))
        result->outcome = isfinite(result->left) ? CG_BROKE_DOWN : CG_NOT_FINITE;
    else if (result->outcome == CG_CONVERGED || result->outcome == CG_BROKE_DOWN)
        result->outcome = !isfinite(result->left)           ? CG_NOT_FINITE
                          : result->iterations >= t->max_it ? CG_OUT_OF_ITERATIONS
                          : result->left < before / 2       ? CG_RUNNING
                          : result->outcome == CG_CONVERGED ? CG_STAGNATED
                                                            : CG_BROKE_DOWN;
}

/* CG lowers the error's energy, not the residual, which can also grow without bound where there is no
 * solution. Of all multiples of x, this one has the least. It is zero if x is not finite. */
static void fall_back(const solve_task *t, solve_result *result) {
    device *d = t->comm->device;
    const double bb = result->rhs_norm * result->rhs_norm;
    double sums[AMG_SUMS];
    operator_apply(t->comm, &t->check->a, (update){.x = {t->x, 1}, .y = t->r, .dot = {NULL, t->b}}, d->sums);
    comm_read_sums(t->comm, sums, AMG_SUMS);
    const double factor = sums[1] / sums[2];
    vector_combine(d, rows_in(t), FP64, (update){.x = {t->x, factor}, .y = t->x}, NULL);
    result->residual = residual_of(t) / sqrt(bb);
    if (result->residual <= 1) return;
    device_zero(d, t->x, (size_t)rows_in(t) * sizeof *t->x);
    result->residual = 1;
}

void check_finish(const solve_task *t, solve_result *result) {
    if (t->fixed_work) {
        if (result->outcome == CG_CONVERGED) result->outcome = CG_NO_WORK;
        if (result->outcome == CG_FIXED_WORK || result->outcome == CG_NO_WORK) return;
    }
    /* The weights can ask for more than fp64 gives. */
    const double reachable = fmax(1e-14 * result->first_left, 4 * PENALTY_MARGIN * t->rtol);
    const bool exhausted = result->outcome != CG_OUT_OF_ITERATIONS && result->left <= reachable;
    if (result->outcome == CG_CONVERGED || (exhausted && result->residual <= t->rtol))
        result->outcome = result->residual <= t->rtol ? CG_CONVERGED : CG_STAGNATED;
    if (result->outcome != CG_CONVERGED &&
        result->least > t->rtol / (result->outcome == CG_STAGNATED ? 2 : 1))
        result->outcome = CG_INCONSISTENT;
    if (result->outcome != CG_CONVERGED && !(result->residual <= 1) && !t->comm->failed) fall_back(t, result);
}

const char *outcome_text(cg_outcome outcome) {
    switch (outcome) {
    case CG_CONVERGED: return "converged";
    case CG_OUT_OF_ITERATIONS: return "--max-it was reached";
    case CG_STAGNATED: return "the true residual stopped falling, so rounding keeps --rtol out of reach";
    case CG_BROKE_DOWN:
        return "the true residual stopped falling: the matrix may be singular, --rtol out of reach, or the "
               "method in need of another --pc or a larger --restart";
    case CG_PEER_STOPPED:
        return "the library gave up and the true residual stopped falling: its preconditioner may be "
               "indefinite, or --rtol out of reach";
    case CG_INDEFINITE_PRECONDITIONER:
        return "the preconditioner is not positive definite, so the matrix may not be either";
    case CG_INDEFINITE_MATRIX:
        return "the matrix is not positive definite; if it is only singular, b may be inconsistent";
    case CG_INCONSISTENT:
        return "the system has no solution, since b's mean is not zero where the rows sum to zero";
    case CG_FIXED_WORK: return "--iterations were done";
    case CG_NO_WORK: return "the system is solved without iterating, so --iterations has no work to do";
    default: return "a value was not finite";
    }
}
