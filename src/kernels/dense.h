/* The inverse of a small matrix, by the sweep operator (Goodnight 1979) in blocks.
 * Sweeping every block leaves minus the inverse. Of a symmetric matrix only the lower triangle is kept
 * meanwhile. */
#ifndef AMG_KERNELS_DENSE_H
#define AMG_KERNELS_DENSE_H

#include "kernels/values.h"

enum { DENSE_BLOCK = 16 };

/* The diagonal is scaled to 1, so a pivot this small is rounding on a null vector. */
#define NULL_PIVOT 1e-10

typedef struct {
    amg_local order; /* a multiple of DENSE_BLOCK; rows of padding are zero */
    amg_local first; /* the block being swept */
    bool unsymmetric;
    double *a;
    double *pivot;        /* minus the inverse of the diagonal block */
    double *panel, *gain; /* the block's columns, and the inverse of the diagonal block times its rows */
} sweep;

typedef sweep sweep_pivot_args, sweep_panel_args, sweep_update_args, sweep_finish_args;

AMG_KERNEL double *dense_entry(sweep k, amg_local i, amg_local j) {
    if (k.unsymmetric) return k.a + (size_t)i * k.order + j;
    return k.a + (size_t)AMG_MAX(i, j) * k.order + AMG_MIN(i, j);
}

typedef struct {
    csr a;
    entry_scaling scaling;
    amg_local order;
    double *dense;
} densify_args;

AMG_KERNEL void densify_kernel(densify_args k, amg_team t, amg_local i) {
    FOR_LANES (t, e, k.a.start[i], k.a.start[i + 1])
        k.dense[(size_t)i * k.order + k.a.column[e]] = scaled_entry(k.a, k.scaling, i, e);
}

/* Makes the floating parts of the dense matrix definite. With v the unit null vector of a part, it adds v v',
 * so the inverse is the pseudo-inverse plus v v'. A null pivot would be less safe, since its rounding grows
 * with the finest level. And dropping one ties the part to a single row, which magnifies any mean that
 * rounding leaves in a residual. */
typedef struct {
    csr a;
    const double *scale;
    const amg_local *root; /* the same for connected rows */
    double rounding;       /* of the sum of a floating part's entries */
    double *row_sum;
    amg_local order;
    double *dense;
} anchor_args;

typedef anchor_args sum_rows_args, anchor_parts_args;

AMG_KERNEL void sum_rows_kernel(sum_rows_args k, amg_team t, amg_local i) {
    double sum = 0;
    FOR_LANES (t, e, k.a.start[i], k.a.start[i + 1]) sum += k.a.value[e];
    sum = team_sum(t, sum);
    if (!t.lane) k.row_sum[i] = sum;
}

/* Of the null vector of row i's part, before it is made a unit vector. */
AMG_KERNEL double null_entry(anchor_args k, amg_local i, amg_local j) {
    return k.root[j] == k.root[i] && k.scale[j] > 0 ? 1 / k.scale[j] : 0;
}

/* The test against the trace spares a definite part of far smaller entries than the floating ones. */
AMG_KERNEL void anchor_parts_kernel(anchor_parts_args k, amg_team t, amg_local i) {
    double sum = 0, trace = 0;
    FOR_LANES (t, j, 0, k.a.rows) {
        sum += k.root[j] == k.root[i] ? k.row_sum[j] : 0;
        trace += null_entry(k, i, j) * null_entry(k, i, j);
    }
    sum = team_sum(t, sum);
    trace = team_sum(t, trace);
    if (!(trace > 0 && sum <= k.rounding && sum <= 1e-4 * trace)) return;
    FOR_LANES (t, j, 0, k.a.rows)
        k.dense[(size_t)i * k.order + j] += null_entry(k, i, i) * null_entry(k, i, j) / trace;
}

/* Sweeps the diagonal block in scratch memory. A null pivot's row and column become zero. */
AMG_KERNEL void sweep_pivot_kernel(sweep_pivot_args k, amg_team t, amg_local unused) {
    (void)unused;
    const amg_local size = DENSE_BLOCK * DENSE_BLOCK;
    double *block = (double *)t.scratch, *row = block + size, *column = row + DENSE_BLOCK;
    FOR_LANES (t, e, 0, size)
        block[e] = *dense_entry(k, k.first + e / DENSE_BLOCK, k.first + e % DENSE_BLOCK);
    for (amg_local p = 0; p < DENSE_BLOCK; p++) {
        team_sync(t);
        FOR_LANES (t, j, 0, DENSE_BLOCK) {
            row[j] = block[p * DENSE_BLOCK + j];
            column[j] = block[j * DENSE_BLOCK + p];
        }
        team_sync(t);
        double inverse = row[p] > NULL_PIVOT ? 1 / row[p] : 0;
        FOR_LANES (t, e, 0, size) {
            amg_local i = e / DENSE_BLOCK, j = e % DENSE_BLOCK;
            if (i != p && j != p)
                block[e] -= column[i] * row[j] * inverse;
            else
                block[e] = i == j ? -inverse : (i == p ? row[j] : column[i]) * inverse;
        }
    }
    FOR_LANES (t, e, 0, size) k.pivot[e] = block[e];
}

AMG_KERNEL void sweep_panel_kernel(sweep_panel_args k, amg_local item) {
    amg_local p = item / k.order, j = item % k.order;
    double sum = 0;
    for (amg_local q = 0; q < DENSE_BLOCK; q++)
        sum -= k.pivot[p * DENSE_BLOCK + q] * *dense_entry(k, k.first + q, j);
    k.gain[item] = sum;
    k.panel[item] = *dense_entry(k, j, k.first + p);
}

enum { SWEEP_SPAN = 128 }; /* columns of one row that a team updates */

AMG_KERNEL void sweep_update_kernel(sweep_update_args k, amg_team t, amg_local item) {
    amg_local i = item % k.order, first = item / k.order * SWEEP_SPAN,
              end = AMG_MIN(first + SWEEP_SPAN, k.unsymmetric ? k.order : i + 1);
    double *__restrict__ row = k.a + (size_t)i * k.order;
    const double *__restrict__ gain = k.gain;
    amg_local p = i - k.first;
    if (first >= end) return;
    if (p >= 0 && p < DENSE_BLOCK) {
        FOR_LANES (t, j, first, end)
            row[j] = j < k.first || j >= k.first + DENSE_BLOCK ? gain[p * k.order + j]
                                                               : k.pivot[p * DENSE_BLOCK + j - k.first];
        return;
    }
    double factor[DENSE_BLOCK];
    AMG_UNROLL
    for (int q = 0; q < DENSE_BLOCK; q++) factor[q] = k.panel[q * k.order + i];
    FOR_LANES (t, j, first, end) {
        double value = row[j];
        AMG_UNROLL
        for (ptrdiff_t q = 0; q < DENSE_BLOCK; q++) value -= factor[q] * gain[q * k.order + j];
        row[j] = value;
    }
    /* The block's own columns. Each lane takes the same ones as above. */
    for (amg_local j = first + t.lane; j < end && first <= k.first && k.first < end; j += t.width) {
        if (j < k.first || j >= k.first + DENSE_BLOCK) continue;
        double value = 0;
        AMG_UNROLL
        for (ptrdiff_t q = 0; q < DENSE_BLOCK; q++)
            value -= factor[q] * k.pivot[q * DENSE_BLOCK + j - k.first];
        row[j] = value;
    }
}

/* Changes the sign, and mirrors a lower triangle. */
AMG_KERNEL void sweep_finish_kernel(sweep_finish_args k, amg_local item) {
    amg_local i = item / k.order, j = item % k.order;
    if (k.unsymmetric) k.a[item] = -k.a[item];
    if (k.unsymmetric || j > i) return;
    double value = -k.a[item];
    k.a[item] = k.a[j * k.order + i] = value;
}

typedef struct {
    amg_local rows, order;
    const double *inverse;
    amg_precision precision;
    const void *b;
    void *x;
} dense_solve_args;

/* In batches, since few rows cannot hide the wait for each load. `precision` is a constant at each call. */
AMG_KERNEL double dense_share(dense_solve_args k, amg_team t, amg_local i, amg_precision precision) {
    const double *row = k.inverse + (size_t)i * k.order;
    double sum = 0;
    for (amg_local first = t.lane; first < k.rows; first += 2 * AMG_BATCH * t.width) {
        double a[2 * AMG_BATCH], b[2 * AMG_BATCH];
        AMG_UNROLL
        for (int n = 0; n < 2 * AMG_BATCH; n++) {
            const amg_local j = first + n * t.width;
            a[n] = LOAD_IF(j < k.rows, row[PLACE_IF(j < k.rows, j, first)]);
            b[n] = LOAD_IF(j < k.rows, load_real(k.b, precision, (size_t)PLACE_IF(j < k.rows, j, first)));
        }
        AMG_UNROLL
        for (int n = 0; n < 2 * AMG_BATCH; n++) sum += a[n] * b[n];
    }
    return sum;
}

AMG_KERNEL void dense_solve_kernel(dense_solve_args k, amg_team t, amg_local i) {
    double sum = k.precision == FP64 ? dense_share(k, t, i, FP64) : dense_share(k, t, i, FP32);
    sum = team_sum(t, sum);
    if (!t.lane) store_real(k.x, k.precision, (size_t)i, sum);
}

#endif
