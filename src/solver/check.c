#include "solver/check.h"

static const double LEAST_NORM = 1e-140;

void check_create(device *d, residual_check *check, const matrix *a) {
    check->layout = layout_create(d, a, FORMAT_ROWS);
    check->a = operator_create(d, &check->layout, (entry_scaling){0}, FP64);
}

void check_free(device *d, residual_check *check) {
    operator_free(d, &check->a);
    layout_free(d, &check->layout);
}

static double norm_of_result(comm *c) {
    double sums[AMG_SUMS];
    comm_read_sums(c, sums, AMG_SUMS);
    return sqrt(sums[2]);
}

static double scaled_copy(comm *c, amg_local rows, const double *b, double factor, double *r) {
    vector_combine(c->device, rows, FP64, (update){.x = {b, factor}, .y = r, .dot = {NULL, b}},
                   c->device->sums);
    return norm_of_result(c);
}

double copy_with_norm(comm *c, amg_local rows, const double *b, double *r) {
    const double norm = scaled_copy(c, rows, b, 1, r);
    /* The squares of a tiny b vanish, and x = 0 would pass for its solution. */
    return norm >= LEAST_NORM || scaled_copy(c, rows, b, 1e170, r) == 0 ? norm : NAN;
}

double check_residual(comm *c, const residual_check *check, const double *b, double *x, double *r) {
    device_scope(c->device, 0, OP_CHECK);
    operator_apply(c, &check->a, (update){.x = {x, -1}, .add = {{b, 1}}, .y = r, .dot = {NULL, b}},
                   c->device->sums);
    return norm_of_result(c);
}

void check_judge(solve_result *result, double norm, double rtol, int max_it) {
    const double before = result->residual;
    result->residual = norm == 0 ? 0 : norm / result->rhs_norm;
    if (result->residual <= rtol)
        result->outcome = CG_CONVERGED;
    else if (result->outcome == CG_RUNNING && !(result->residual < before))
        result->outcome = isfinite(norm) ? CG_BROKE_DOWN : CG_NOT_FINITE;
    else if (result->outcome == CG_CONVERGED || result->outcome == CG_BROKE_DOWN)
        result->outcome = !isfinite(norm)                   ? CG_NOT_FINITE
                          : result->iterations >= max_it    ? CG_OUT_OF_ITERATIONS
                          : result->residual < before / 2   ? CG_RUNNING
                          : result->outcome == CG_CONVERGED ? CG_STAGNATED
                                                            : CG_BROKE_DOWN;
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
    default: return "a value was not finite";
    }
}
