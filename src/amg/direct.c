/* The last level, solved by a dense inverse from the sweep operator (Goodnight 1979). The inverse stays in
 * fp64, since rounding it could make an ill-conditioned level indefinite. */
#include "amg/steps.h"
#include "kernels/dense.h"

static amg_local order_of(amg_local rows) { return (rows + DENSE_BLOCK - 1) / DENSE_BLOCK * DENSE_BLOCK; }

static void anchor_floating_parts(device *d, csr a, const double *scale, double rounding, double *dense) {
    amg_local *root = connected_roots(d, a);
    const anchor_args k = {a, scale, root, rounding, DEVICE_NEW(d, double, a.rows), order_of(a.rows), dense};
    LAUNCH_WITH(d, sum_rows, csr_teams(d, a), &k);
    LAUNCH_WITH(d, anchor_parts, teams(d, a.rows, a.rows), &k);
    device_free(d, root);
    device_free(d, k.row_sum);
}

void invert_level(device *d, const amg_hierarchy *h, amg_level *level, const double *scale) {
    const bool unsymmetric = h->settings.unsymmetric;
    const csr a = level->a.rows;
    const amg_local order = order_of(a.rows), spans = (order + SWEEP_SPAN - 1) / SWEEP_SPAN;
    sweep k = {.order = order,
               .unsymmetric = unsymmetric,
               .a = DEVICE_ZEROS(d, double, order *order),
               .pivot = DEVICE_NEW(d, double, DENSE_BLOCK *DENSE_BLOCK),
               .panel = DEVICE_NEW(d, double, DENSE_BLOCK *order),
               .gain = DEVICE_NEW(d, double, DENSE_BLOCK *order)};
    LAUNCH(d, densify, csr_teams(d, a), a, {scale, scale}, order, k.a);
    if (h->floating_rounding > 0) anchor_floating_parts(d, a, scale, h->floating_rounding, k.a);
    launch one_team = with_scratch(teams(d, 1, DENSE_BLOCK * DENSE_BLOCK),
                                   sizeof(double) * (DENSE_BLOCK + 2) * DENSE_BLOCK);
    for (k.first = 0; k.first < order; k.first += DENSE_BLOCK) {
        LAUNCH_WITH(d, sweep_pivot, one_team, &k);
        LAUNCH_WITH(d, sweep_panel, each(DENSE_BLOCK * order), &k);
        LAUNCH_WITH(d, sweep_update, teams(d, order * spans, SWEEP_SPAN), &k);
    }
    LAUNCH_WITH(d, sweep_finish, each(order * order), &k);
    int64_t square = (int64_t)a.rows * a.rows;
    ledger_work(&d->ledger, (unsymmetric ? 2 : 1) * square * a.rows,
                csr_bytes(a) + square * (int64_t)sizeof(double));
    device_free(d, k.pivot);
    device_free(d, k.panel);
    device_free(d, k.gain);
    level->inverse = k.a;
}

void solve_directly(device *d, const amg_level *level, amg_precision precision) {
    const amg_local rows = level->a.rows.rows;
    const int64_t square = (int64_t)rows * rows;
    LAUNCH(d, dense_solve, teams(d, rows, rows), rows, order_of(rows), level->inverse, precision, level->b,
           level->x[0]);
    ledger_work(&d->ledger, 2 * square,
                square * (int64_t)sizeof(double) + 2 * (int64_t)(rows * precision_bytes(precision)));
}
