/* The V-cycle (Ruge and Stuben 1987), with Chebyshev's smoother (Saad 2003). Every matrix has a unit diagonal
 * here, so Jacobi's step needs no vector of its own. */
#include "amg/steps.h"

/* For level 0, level 1 and the rest. The interval ends at SAFETY times the estimate of lambda. */
static const struct {
    int degree;
    double lower;
} SMOOTHERS[] = {{1, 0.15}, {2, 0.15}, {3, 0.08}};
static const double SAFETY = 1.05;

static void *other_vector(const amg_level *level, const void *x) { return level->x[x == level->x[0]]; }

/* Chebyshev's three-term recurrence (Saad 2003, algorithm 12.1), from `x` or from zero.
 * From zero, the first step is a multiple of b, which is returned as such and never written.
 * If `has_ghosts`, those of `x` are up to date, and the first product needs no exchange. */
static term smooth(comm *c, const amg_hierarchy *h, int index, term x, bool has_ghosts, double *sum) {
    comm alone = comm_alone(c->device);
    const amg_level *level = &h->level[index];
    const int kind = AMG_MIN(index, AMG_COUNT(SMOOTHERS) - 1), degree = SMOOTHERS[kind].degree;
    const double lambda = amg_smoothing_lambda(h, index);
    const double low = SMOOTHERS[kind].lower * lambda, high = SAFETY * lambda;
    const double centre = (high + low) / 2, radius = (high - low) / 2;

    term before = {0};
    double rho = radius / centre, momentum = 0, gain = 1 / centre;
    for (int step = 0; step < degree; step++) {
        term next = {level->b, gain};
        if (x.vector) { /* next = x + momentum (x - before) + gain (b - A x) */
            device_scope(c->device, index, OP_SMOOTH);
            update u = {.x = {x.vector, -gain * x.factor},
                        .add = {next,
                                {x.vector, (1 + momentum) * x.factor},
                                {before.vector, -momentum * before.factor}},
                        .y = other_vector(level, x.vector),
                        .dot = {sum && step == degree - 1 ? level->b : NULL}};
            operator_apply(has_ghosts && !step ? &alone : c, &level->a_op, u, sum);
            next = (term){u.y, 1};
        }
        before = x;
        x = next;
        double rho_next = 1 / (2 * centre / radius - rho);
        momentum = rho_next * rho;
        gain = 2 * rho_next / radius;
        rho = rho_next;
    }
    return x;
}

static term cycle(comm *c, const amg_hierarchy *h, int index, double *sum) {
    device *d = c->device;
    const amg_level *level = &h->level[index];
    if (level->direct) {
        device_scope(d, index, OP_COARSE_SOLVE);
        solve_directly(d, level, h->settings.precision);
        return (term){level->x[0], 1};
    }
    const term x = smooth(c, h, index, (term){0}, false, NULL);
    if (index + 1 == h->count) return smooth(c, h, index, x, false, sum);

    const amg_level *coarse = level + 1;
    comm alone = comm_alone(d), *on_coarse = coarse->replicated ? &alone : c;
    device_scope(d, index, OP_RESIDUAL);
    operator_apply(c, &level->a_op,
                   (update){.x = {x.vector, -x.factor}, .add = {{level->b, 1}}, .y = level->residual}, NULL);
    device_scope(d, index, OP_RESTRICT);
    operator_apply(on_coarse, &level->r_op, (update){.x = {level->residual, 1}, .y = coarse->b}, NULL);
    if (coarse->replicated) comm_add_up(c, coarse->b, coarse->a.rows.rows, h->settings.precision);

    const term correction = cycle(on_coarse, h, index + 1, NULL);

    /* The residual has filled the ghosts of x, and P corrects them too. */
    device_scope(d, index, OP_PROLONG);
    void *y = x.vector == level->b ? level->x[0] : (void *)x.vector;
    operator_apply(on_coarse, &level->p_op, (update){.x = correction, .add = {x}, .y = y}, NULL);
    return smooth(c, h, index, (term){y, 1}, true, sum);
}

const void *amg_cycle(comm *c, const amg_hierarchy *h, double *sum) { return cycle(c, h, 0, sum).vector; }
