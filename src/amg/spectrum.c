/* The largest eigenvalue of a level's scaled matrix, by Lanczos's method. */
#include "amg/steps.h"
#include "kernels/scaling.h"

#include <stdlib.h>

/* Whether the tridiagonal matrix lies wholly below `shift`: then all pivots of shift - T are positive. */
static bool is_below(const double *alpha, const double *beta, int order, double shift) {
    double pivot = 1;
    for (int i = 0; i < order && pivot > 0; i++) pivot = shift - alpha[i] - beta[i] * beta[i] / pivot;
    return pivot > 0;
}

/* Rounded up to a coarse grid, so that the order of summation and the precision almost never change it.
 * P's dropped entries depend on it, and through them the whole hierarchy. */
static double largest_eigenvalue(const double *alpha, const double *beta, int order) {
    const double step = 1.0 / 128, offset = step / 3; /* keeps simple eigenvalues like 1 and 2 off the grid */
    double low = 0, high = 1 << 24;
    while (high - low > step) {
        double middle = (low + high) / 2;
        if (is_below(alpha, beta, order, middle + offset))
            high = middle;
        else
            low = middle;
    }
    return high + offset;
}

double estimate_lambda(comm *c, const amg_level *level, const row_facts *rows, int steps) {
    device *d = c->device;
    const amg_local count = level->a.rows.rows;
    const amg_precision precision = level->a_op.precision;
    double *alpha = HOST_NEW(double, steps), *beta = HOST_NEW(double, steps + 1), sums[AMG_SUMS];
    comm_agree(c);
    LAUNCH(d, hashed_vector, with_sums(each(count), d->sums, 1), rows->key, rows->scaling.scale, precision,
           level->x[0]);
    comm_read_sums(c, sums, 1);

    /* The vectors are never normalised in memory: each carries its factor. */
    term v = {level->x[0], 1 / sqrt(sums[0])}, previous = {0};
    int order = 0;
    for (bool more = sums[0] > 0; more;) {
        void *w = level->x[(order + 1) % 2];
        previous.factor *= -beta[order];
        operator_apply(c, &level->a_op, (update){v, {previous}, w, {v.vector}}, d->sums);
        comm_read_sums(c, sums, 1);
        alpha[order++] = sums[0] * v.factor;
        if (order == steps) break;
        term along_v = {v.vector, -alpha[order - 1] * v.factor};
        vector_combine(d, count, precision, (update){{w, 1}, {along_v}, w, {NULL, v.vector}}, d->sums);
        comm_read_sums(c, sums, 3);
        beta[order] = sqrt(sums[2]);
        more = beta[order] > 1e-4; /* otherwise the space is invariant, up to fp32's rounding */
        previous = v;
        v = (term){w, 1 / beta[order]};
    }
    double lambda = order ? largest_eigenvalue(alpha, beta, order) : 1;
    free(alpha), free(beta);
    return fmax(lambda, 1); /* a unit diagonal has a mean eigenvalue of 1 */
}
