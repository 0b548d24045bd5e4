/* Kernels that store a matrix's values for products with vectors: scaled, and in a chosen precision. */
#ifndef AMG_KERNELS_VALUES_H
#define AMG_KERNELS_VALUES_H

#include "kernels/reals.h"
#include "kernels/slices.h"

/* Entry (i, j) is stored times row[i] and column[j], or as it is without them. */
typedef struct {
    const double *row, *column;
} entry_scaling;

AMG_KERNEL double scaled_entry(csr a, entry_scaling s, amg_local i, amg_local e) {
    return s.row ? a.value[e] * (s.row[i] * s.column[a.column[e]]) : a.value[e];
}

/* A row far lighter than its neighbours would need a large shift, and has little of the smooth vector's
 * energy. */
#define LARGEST_SHIFT 2e-3

/* What rounding to FIXED16 takes from the product with the smoothest vector goes back on the diagonal, as
 * `shift`. That vector is ones in the scaled matrix if `flat`, and otherwise ones in the given matrix. */
typedef struct {
    csr a;
    row_set rows;
    const amg_local *slice_start;
    entry_scaling scaling;
    amg_precision precision;
    void *value;
    float *shift;
    bool flat;
} values_args;

typedef values_args slice_values_args, row_values_args;

/* Stores this lane's entries of row i, `stride` apart from `at` on, and returns their part of the shift. */
AMG_KERNEL double store_entries(values_args k, amg_team t, amg_local i, size_t at, size_t stride) {
    const amg_local first = k.a.start[i], end = k.a.start[i + 1];
    double shift = 0;
    if (k.precision != FIXED16) {
        FOR_LANES (t, e, first, end)
            store_real(k.value, k.precision, at + (size_t)(e - first) * stride,
                       scaled_entry(k.a, k.scaling, i, e));
        return 0;
    }
    const double row = k.scaling.row[i];
    FOR_LANES (t, e, first, end) {
        double column = k.scaling.column[k.a.column[e]], value = k.a.value[e] * (row * column);
        int16_t stored = fixed16_of(value);
        ((int16_t *)k.value)[at + (size_t)(e - first) * stride] = stored;
        double lost = value - (double)stored * FIXED16_UNIT;
        shift += k.flat || value == 0 ? lost : lost * (row / column);
    }
    return shift;
}

AMG_KERNEL void store_shift(values_args k, amg_team t, amg_local i, double part) {
    if (k.precision != FIXED16) return;
    double shift = team_sum(t, part);
    if (!t.lane && i >= 0) k.shift[i] = (float)-larger(-larger(shift, -LARGEST_SHIFT), -LARGEST_SHIFT);
}

/* Runs over whole slices. With a few lanes a row, both reads and writes use whole memory sectors. */
AMG_KERNEL void slice_values_kernel(slice_values_args k, amg_team t, amg_local p) {
    amg_local slice = p / SLICE_ROWS, strip = k.slice_start[slice], width = k.slice_start[slice + 1] - strip;
    const size_t at = (size_t)strip * SLICE_ROWS + p % SLICE_ROWS;
    const amg_local i = p < k.rows.count ? row_at(k.rows, p) : -1;
    FOR_LANES (t, j, i < 0 ? 0 : row_length(k.a, i), width)
        store_real(k.value, k.precision, at + (size_t)j * SLICE_ROWS, 0);
    store_shift(k, t, i, i < 0 ? 0 : store_entries(k, t, i, at, SLICE_ROWS));
}

/* The same for rows that stay compressed. */
AMG_KERNEL void row_values_kernel(row_values_args k, amg_team t, amg_local p) {
    amg_local i = row_at(k.rows, p);
    store_shift(k, t, i, store_entries(k, t, i, (size_t)k.a.start[i], 1));
}

#endif
