/* One solve: a Krylov method, run until the true residual agrees with it. */
#include "solver/methods.h"

void note_residual(solver *s, int iteration, double residual) {
    s->history.count = (size_t)iteration;
    LIST_ADD(&s->history, double) = residual;
}

void announce_residual(solver *s, int iteration, double residual) {
    note_residual(s, iteration, residual);
    if (s->observer.iteration_done) s->observer.iteration_done(s->observer.context, iteration, residual);
}

cg_outcome judge_recurrence(const solver *s, const solve_result *result, double norm, double reach) {
    if (!isfinite(norm)) return CG_NOT_FINITE;
    if (norm <= fmax(s->rtol, reach * result->residual) * result->rhs_norm) return CG_CONVERGED;
    return result->iterations >= s->max_it ? CG_OUT_OF_ITERATIONS : CG_RUNNING;
}

static solve_result start_from_zero(solver *s, const double *b) {
    device *d = s->comm->device;
    device_scope(d, 0, OP_VECTOR);
    device_zero(d, s->x, (size_t)rows_of(s) * sizeof *s->x);
    ledger_work(&d->ledger, 0, rows_of(s) * (int64_t)(sizeof *s->x + (s->ksp == KSP_CG ? sizeof *s->p : 0)));
    solve_result result = {.rhs_norm = copy_with_norm(s->comm, rows_of(s), b, s->r), .residual = 1};
    if (result.rhs_norm == 0) result.residual = 0;
    if (!isfinite(result.rhs_norm)) result.outcome = CG_NOT_FINITE;
    if (!result.outcome && result.residual <= s->rtol) result.outcome = CG_CONVERGED;
    note_residual(s, 0, result.residual);
    return result;
}

solve_result solver_solve(solver *s, const double *b) {
    static void (*const run[])(solver *, solve_result *) = {
        [KSP_CG] = cg_run, [KSP_PIPECG] = pipecg_run, [KSP_GMRES] = gmres_run, [KSP_GCR] = gcr_run};
    solve_result result = start_from_zero(s, b);
    while (!result.outcome) {
        run[s->ksp](s, &result);
        if (result.outcome == CG_INDEFINITE_PRECONDITIONER && solver_retreat(s)) {
            result = start_from_zero(s, b);
            continue;
        }
        /* The recurrence only says when to look. If it has drifted, carry on from the true residual. */
        check_judge(&result, check_residual(s->comm, &s->check, b, s->x, s->r), s->rtol, s->max_it);
    }
    return result;
}
