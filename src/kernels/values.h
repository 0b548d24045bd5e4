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

/* Stores entry e, of row i, and returns its part of the row's shift. */
AMG_KERNEL float store_entry(values_args k, amg_local i, amg_local e, size_t at) {
    double value = scaled_entry(k.a, k.scaling, i, e);
    store_real(k.value, k.precision, at, value);
    if (k.precision != FIXED16 || value == 0) return 0;
    float lost = (float)(value - (double)fixed16_of(value) * FIXED16_UNIT);
    return k.flat ? lost : lost * (float)(k.scaling.row[i] / k.scaling.column[k.a.column[e]]);
}

AMG_KERNEL void store_shift(values_args k, amg_team t, amg_local i, double part) {
    if (k.precision != FIXED16) return;
    double shift = team_sum(t, part);
    if (!t.lane && i >= 0) k.shift[i] = (float)fmax(fmin(shift, LARGEST_SHIFT), -LARGEST_SHIFT);
}

/* Runs over whole slices. With a few lanes a row, both reads and writes use whole memory sectors. */
AMG_KERNEL void slice_values_kernel(slice_values_args k, amg_team t, amg_local p) {
    amg_local slice = p / SLICE_ROWS, strip = k.slice_start[slice], width = k.slice_start[slice + 1] - strip;
    amg_local i = 0, first = 0, length = 0;
    double shift = 0;
    if (p < k.rows.count) i = row_at(k.rows, p), first = k.a.start[i], length = row_length(k.a, i);
    FOR_LANES (t, j, 0, width) {
        size_t at = (size_t)(strip + j) * SLICE_ROWS + p % SLICE_ROWS;
        if (j < length)
            shift += store_entry(k, i, first + j, at);
        else
            store_real(k.value, k.precision, at, 0);
    }
    store_shift(k, t, p < k.rows.count ? i : -1, shift);
}

/* The same for rows that stay compressed. */
AMG_KERNEL void row_values_kernel(row_values_args k, amg_team t, amg_local p) {
    amg_local i = row_at(k.rows, p);
    double shift = 0;
    FOR_LANES (t, e, k.a.start[i], k.a.start[i + 1]) shift += store_entry(k, i, e, (size_t)e);
    store_shift(k, t, i, shift);
}

#endif
