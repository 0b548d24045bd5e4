/* The body of apply.h, included once for each precision. */

/* The terms added to row i. Callers ask first, so that these loads travel with the matrix's. */
AMG_KERNEL REAL TYPED(added_terms)(update u, amg_local i) {
    REAL sum = 0;
    AMG_UNROLL
    for (int n = 0; n < UPDATE_TERMS; n++)
        if (u.add[n].vector) sum += (REAL)u.add[n].factor * ((const REAL *)u.add[n].vector)[i];
    return sum;
}

AMG_KERNEL void TYPED(finish_row)(update u, amg_local i, REAL added, REAL product, double *sums) {
    REAL y = added + (REAL)u.x.factor * product;
    if (u.dot[0]) sums[0] += (double)y * ((const REAL *)u.dot[0])[i];
    if (u.dot[1]) {
        sums[1] += (double)y * ((const REAL *)u.dot[1])[i];
        sums[2] += (double)y * y;
    }
    ((REAL *)u.y)[i] = y;
}

/* One row of a slice. Entries go in batches, so that several loads are in flight before the first use. */
AMG_KERNEL REAL TYPED(strip_sum)(const REAL *value, const amg_local *base, const uint16_t *low,
                                 const uint16_t *high, bool wide, amg_local width, const REAL *x) {
    REAL sum = 0;
    for (; width > 0; width -= AMG_BATCH) {
        REAL a[AMG_BATCH], b[AMG_BATCH];
        uint32_t column[AMG_BATCH];
        AMG_UNROLL
        for (ptrdiff_t j = 0; j < AMG_BATCH; j++) {
            a[j] = j < width ? value[j * SLICE_ROWS] : 0;
            column[j] = j < width ? (uint32_t)base[j] + low[j * SLICE_ROWS] : 0;
            if (wide && j < width) column[j] += (uint32_t)high[j * SLICE_ROWS] << 16;
        }
        AMG_UNROLL
        for (int j = 0; j < AMG_BATCH; j++) b[j] = j < width ? x[column[j]] : 0;
        AMG_UNROLL
        for (int j = 0; j < AMG_BATCH; j++) sum += a[j] * b[j];
        const ptrdiff_t step = (ptrdiff_t)AMG_BATCH * SLICE_ROWS;
        value += step, low += step, base += AMG_BATCH;
        if (wide) high += step;
    }
    return sum;
}

AMG_KERNEL void TYPED_KERNEL(slice_product)(apply_args k, amg_local p, double *sums) {
    uint32_t slice = (uint32_t)p / SLICE_ROWS, lane = (uint32_t)p % SLICE_ROWS;
    amg_local strip = k.s.start[slice], width = k.s.start[slice + 1] - strip;
    amg_local high = k.s.high_start[slice], high_end = k.s.high_start[slice + 1], i = row_at(k.rows, p);
    REAL added = TYPED(added_terms)(k.u, i);
    size_t at = (size_t)strip * SLICE_ROWS + lane;
    const REAL *value = (const REAL *)k.value + at, *x = (const REAL *)k.u.x.vector;
    REAL product = high_end > high
                       ? TYPED(strip_sum)(value, k.s.base + strip, k.s.low + at,
                                          k.s.high + ((size_t)high * SLICE_ROWS + lane), true, width, x)
                       : TYPED(strip_sum)(value, k.s.base + strip, k.s.low + at, NULL, false, width, x);
    TYPED(finish_row)(k.u, i, added, product, sums);
}

/* One row in compressed form, shared among a team. */
AMG_KERNEL void TYPED_KERNEL(row_product)(apply_args k, amg_team t, amg_local p) {
    amg_local i = row_at(k.rows, p), e = k.start[i] + t.lane, end = k.start[i + 1];
    const REAL *value = (const REAL *)k.value, *x = (const REAL *)k.u.x.vector;
    REAL added = t.lane ? 0 : TYPED(added_terms)(k.u, i), sum = 0;
    for (; e < end; e += AMG_BATCH * t.width) {
        REAL a[AMG_BATCH], b[AMG_BATCH];
        amg_local column[AMG_BATCH];
        AMG_UNROLL
        for (int j = 0; j < AMG_BATCH; j++) {
            amg_local at = e + j * t.width;
            a[j] = at < end ? value[at] : 0;
            column[j] = at < end ? k.column[at] : 0;
        }
        AMG_UNROLL
        for (int j = 0; j < AMG_BATCH; j++) b[j] = e + j * t.width < end ? x[column[j]] : 0;
        AMG_UNROLL
        for (int j = 0; j < AMG_BATCH; j++) sum += a[j] * b[j];
    }
    REAL product = (REAL)team_sum(t, sum);
    if (!t.lane) TYPED(finish_row)(k.u, i, added, product, t.sums);
}

/* The update with the identity for A. Here x may be y. */
AMG_KERNEL void TYPED_KERNEL(combine)(apply_args k, amg_local i, double *sums) {
    TYPED(finish_row)(k.u, i, TYPED(added_terms)(k.u, i), ((const REAL *)k.u.x.vector)[i], sums);
}

#undef REAL
#undef TYPED
#undef TYPED_KERNEL
