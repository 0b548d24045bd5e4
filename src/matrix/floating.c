#include "matrix/floating.h"

#include "kernels/components.h"

#include <stdlib.h>

amg_local *connected_roots(device *d, csr a) {
    const forest_args planted = {a, DEVICE_NEW(d, amg_local, a.rows), DEVICE_NEW(d, amg_local, a.rows)};
    LAUNCH_WITH(d, plant_forest, each(a.rows), &planted);
    LAUNCH_WITH(d, find_roots, each(a.rows), &planted);

    const forest_args flat = {a, planted.root, planted.parent};
    LAUNCH_WITH(d, join_trees, csr_teams(d, a), &flat);
    LAUNCH_WITH(d, find_roots, each(a.rows), &flat);
    ledger_work(&d->ledger, 0, (int64_t)sizeof *a.column * a.entries);
    device_free(d, flat.parent);
    return flat.root;
}

static void spread_labels(comm *c, const matrix *a, const label_args *k) {
    device *d = c->device;
    for (double changes = 1; changes > 0 && !c->failed;) {
        halo_fill(c, &a->halo, k->label, sizeof *k->label);
        LAUNCH_WITH(d, raise_labels, csr_teams(d, a->rows), k);
        LAUNCH_WITH(d, take_labels, with_sums(each(a->rows.rows), d->sums, 1), k);
        comm_read_sums(c, &changes, 1);
    }
}

/* Leaves the parts numbered in k->of_rows, if there are any. */
static void number_parts(comm *c, const matrix *a, label_args *k) {
    device *d = c->device;
    const amg_local rows = a->rows.rows;
    LAUNCH_WITH(d, label_rows, csr_teams(d, a->rows), k);
    spread_labels(c, a, k);
    LAUNCH_WITH(d, flag_leaders, each(rows), k);
    partition leaders = partition_create(c, device_scan(d, k->position, rows));
    const amg_global count = partition_total(&leaders);
    k->first = (amg_local)leaders.first[c->rank];
    partition_free(&leaders);
    if (count > AMG_LOCAL_MAX)
        fault_set(&d->fault, AMGSCALE_BAD_INPUT, "the matrix has too many floating parts");
    if (!count || device_failed(d)) return;

    k->parts = (amg_local)count;
    LAUNCH_WITH(d, label_leaders, each(rows), k);
    spread_labels(c, a, k);
    k->of_rows = csr_begin(d, rows);
    k->of_rows.entries = rows;
    k->of_rows.column = DEVICE_NEW(d, amg_local, rows);
    LAUNCH_WITH(d, number_parts, each(rows + 1), k);
}

static amg_local rows_in(const floating_parts *f) { return f->sums.members.entries; }

/* Leaves them in f->sums.sum. */
static void sum_parts(comm *c, const floating_parts *f, const double *u, const double *v, bool absolute) {
    device *d = c->device;
    part_sum_args k = f->sums;
    k.u = u;
    k.v = v;
    k.absolute = absolute;
    LAUNCH_WITH(d, sum_pieces, teams(d, f->count * k.pieces, (double)rows_in(f) / f->count / k.pieces), &k);
    LAUNCH_WITH(d, sum_parts, teams(d, f->count, k.pieces), &k);
    ledger_work(&d->ledger, (v ? 2 : 1) * (int64_t)rows_in(f), (v ? 20 : 12) * (int64_t)rows_in(f));
    for (amg_local first = 0; first < f->count && k.sum; first += MOST_SUMMED)
        comm_add_up(c, k.sum + first, AMG_MIN(f->count - first, MOST_SUMMED), FP64);
}

static double *read_sums(comm *c, const floating_parts *f, const double *u, const double *v, bool absolute) {
    double *sums = HOST_NEW(double, f->count);
    sum_parts(c, f, u, v, absolute);
    device_download(c->device, sums, f->sums.sum, (size_t)f->count * sizeof *sums, CAUSE_SETUP);
    return sums;
}

/* Totals over a part: its rows, their magnitudes, their sums, and the magnitudes and squares of those. */
typedef struct {
    double rows, size, sum, absolute, squares;
} part_totals;

/* Otherwise the constant that the sums imply would drown the solution in fp64. */
static bool is_nonsingular(part_totals t) {
    return t.absolute > 2e-12 * t.size && fabs(t.sum) > 1e-4 * sqrt(t.squares);
}

/* Sums that are too large for rounding, or positive throughout, are a mass term or a boundary behind weak
 * links. AMG resolves those, and would be a poor match for the matrix without them. */
static bool is_definite(part_totals t) {
    return t.sum > 5e-7 * t.size || (is_nonsingular(t) && t.sum > 0.9 * t.absolute);
}

static void classify(comm *c, floating_parts *f, const double *row_size) {
    device *d = c->device;
    double *const totals[] = {read_sums(c, f, NULL, NULL, false), read_sums(c, f, row_size, NULL, false),
                              read_sums(c, f, f->row_sum, NULL, false),
                              read_sums(c, f, f->row_sum, NULL, true),
                              read_sums(c, f, f->row_sum, f->row_sum, false)};
    part_factors *factors = HOST_NEW(part_factors, f->count + 1);
    bool rounded = false;
    for (amg_local i = 0; i < f->count && !c->failed; i++) {
        const part_totals t = {totals[0][i], totals[1][i], totals[2][i], totals[3][i], totals[4][i]};
        if (is_definite(t)) continue;
        factors[i] = (part_factors){1 / t.rows, is_nonsingular(t) ? 1 / t.sum : 0};
        f->rounding = fmax(f->rounding, 2e-15 * t.size);
        rounded |= t.absolute > 1e-15 * t.size;
        f->deflated |= is_nonsingular(t);
    }
    device_upload(d, f->factors, factors, ((size_t)f->count + 1) * sizeof *factors, CAUSE_SETUP);
    free(factors);
    for (int i = 0; i < AMG_COUNT(totals); i++) free(totals[i]);
    if (!rounded) DEVICE_FREE(d, f->row_sum);
    if (f->rounding == 0) floating_free(d, f);
}

floating_parts floating_find(comm *c, const matrix *a, const amg_key *key) {
    enum { MOST_PIECES = 1 << 14, LEAST_PIECE = 256 };
    device *d = c->device;
    const amg_local rows = a->rows.rows;
    amg_local *root = connected_roots(d, a->rows);
    label_args k = {a->rows,
                    key,
                    root,
                    DEVICE_NEW(d, uint64_t, rows + a->space.ghosts),
                    DEVICE_NEW(d, uint64_t, rows),
                    DEVICE_NEW(d, double, rows),
                    DEVICE_NEW(d, double, rows),
                    DEVICE_NEW(d, amg_local, rows + 1)};
    if (!comm_agree(c)) number_parts(c, a, &k);
    floating_parts f = {k.parts, k.of_rows.column, .row_sum = k.row_sum};
    if (f.count) {
        f.factors = DEVICE_NEW(d, part_factors, f.count + 1);
        f.sums.members = csr_transpose(d, k.of_rows, f.count + 1);
        f.sums.pieces = AMG_MAX(AMG_MIN(rows / LEAST_PIECE, MOST_PIECES / f.count), 1);
        f.sums.partial = DEVICE_NEW(d, double, f.count *f.sums.pieces);
        f.sums.sum = DEVICE_NEW(d, double, f.count);
    }
    if (!comm_agree(c) && f.count)
        classify(c, &f, k.row_size);
    else
        floating_free(d, &f);
    device_free(d, root);
    device_free(d, k.label);
    device_free(d, k.highest);
    device_free(d, k.row_size);
    device_free(d, k.position);
    device_free(d, k.of_rows.start);
    return f;
}

static part_args arguments(const floating_parts *f, const double *x, double *y) {
    return (part_args){f->part, f->factors, f->sums.sum, f->row_sum, x, y};
}

void floating_shift_diagonal(device *d, const floating_parts *f, csr a, double sign) {
    part_args k = arguments(f, NULL, NULL);
    k.a = a;
    k.sign = sign;
    LAUNCH_WITH(d, shift_diagonal, each(a.rows), &k);
}

void floating_shift(comm *c, const floating_parts *f, const double *r, double *x) {
    const part_args k = arguments(f, NULL, x);
    sum_parts(c, f, r, NULL, false);
    LAUNCH_WITH(c->device, shift_parts, each(rows_in(f)), &k);
    ledger_work(&c->device->ledger, 2 * (int64_t)rows_in(f), 20 * (int64_t)rows_in(f));
}

removed_means floating_remove_means(comm *c, const floating_parts *f, double *r, bool only_singular) {
    device *d = c->device;
    double sums[AMG_SUMS];
    part_args k = arguments(f, NULL, r);
    k.only_singular = only_singular;
    sum_parts(c, f, r, NULL, false);
    LAUNCH_WITH(d, remove_means, with_sums(each(rows_in(f)), d->sums, AMG_SUMS), &k);
    ledger_work(&d->ledger, 6 * (int64_t)rows_in(f), 20 * (int64_t)rows_in(f));
    comm_read_sums(c, sums, AMG_SUMS);
    return (removed_means){sqrt(sums[0]), sqrt(sums[1]), sums[2] > 0 ? sqrt(sums[1] / sums[2]) : 0};
}

void floating_deflate(comm *c, const floating_parts *f, const double *x, double *y) {
    const part_args k = arguments(f, x, y);
    sum_parts(c, f, f->row_sum, x, false);
    LAUNCH_WITH(c->device, deflate, each(rows_in(f)), &k);
    ledger_work(&c->device->ledger, 4 * (int64_t)rows_in(f), 36 * (int64_t)rows_in(f));
}

void floating_free(device *d, floating_parts *f) {
    device_free(d, f->part);
    device_free(d, f->factors);
    device_free(d, f->row_sum);
    device_free(d, f->sums.partial);
    device_free(d, f->sums.sum);
    csr_free(d, &f->sums.members);
    *f = (floating_parts){0};
}
