/* The product of a sparse matrix with a vector. apply.h includes this once for each kind of operator: the
 * vectors hold REAL, and the matrix holds VALUE.
 *
 * A product is bound by memory, so each one also does the vector update and the dot products that follow it.
 *
 * In sliced form (slices.h), 32 rows make a slice, and one lane takes each row. Entry j of the slice's lane l
 * lies at
 *
 *   value[(start[slice] + j) * 32 + l]        in column  base[start[slice] + j] + its offset
 *
 * So at each step the 32 lanes read one contiguous strip of values, and share one base. The offsets have 16
 * bits, and lie in the same way from offset_start[slice] on. Where all rows of a slice have the same pattern,
 * no offsets are stored, and the row's own number stands in for them. A slice with pages looks its columns up
 * in their list, and needs no base. In compressed rows, a team of lanes shares each row and adds up its parts
 * at the end.
 *
 * A VALUE of two bytes counts units of FIXED16_UNIT, and shift[i] x[i] makes up for the row's rounding
 * (values.h).
 *
 * With DIFFERENCES, row i is computed as shift[i] x[i] + sum of a_ij (x[j] - x[i]), where shift[i] is the
 * row's exact sum. For a smooth x the differences are small, so fp32 loses far fewer digits than in the plain
 * sum. */

/* The terms added to row i. Callers get them before the product, so that these loads overlap the matrix's. */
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

/* The terms added to row i, with the diagonal's shift among them. */
AMG_KERNEL REAL TYPED(start_row)(apply_args k, amg_local i) {
    REAL added = TYPED(added_terms)(k.u, i);
    if (k.u.dot[1]) prefetch((const REAL *)k.u.dot[1] + i);
    if (sizeof(VALUE) == 2 || DIFFERENCES)
        added += (REAL)k.u.x.factor * k.shift[i] * ((const REAL *)k.u.x.vector)[i];
    return added;
}

AMG_KERNEL REAL TYPED(in_units)(REAL sum) { return sizeof(VALUE) == 2 ? sum * FIXED16_UNIT : sum; }

/* One row of a slice. Entries go in batches, so that several loads are in flight before the first use.
 * Larger batches and wider loads take registers, and lose more by fewer threads than they gain.
 * Narrow values leave too few bytes in flight even so, and a prefetch takes no register: each lane asks for
 * its share of a later batch, `ahead` entries on. `kind` is a constant at each call. */
AMG_KERNEL REAL TYPED(strip_sum)(const VALUE *value, const amg_local *base, const uint16_t *offset,
                                 offset_kind kind, const uint16_t *pages, amg_local row, amg_local width,
                                 const REAL *x, int ahead) {
    const ptrdiff_t upper = (ptrdiff_t)width * SLICE_ROWS, step = (ptrdiff_t)AMG_BATCH * SLICE_ROWS;
    const REAL own = DIFFERENCES ? x[row] : 0;
    REAL sum = 0;
    for (; width > 0; width -= AMG_BATCH, value += step, base += AMG_BATCH, offset += kind ? step : 0) {
        VALUE a[AMG_BATCH];
        REAL b[AMG_BATCH];
        uint32_t column[AMG_BATCH];
        if (sizeof(VALUE) < 8) prefetch(value + ahead);
        if (sizeof(VALUE) < 8 && kind) prefetch(offset + ahead);
        AMG_UNROLL
        for (ptrdiff_t j = 0; j < AMG_BATCH; j++) {
            const ptrdiff_t n = PLACE_IF(j < width, j, 0);
            if (sizeof(VALUE) < 8)
                a[j] = LOAD_IF(j < width, value[n * SLICE_ROWS]);
            else
                a[j] = LOAD_IF(j < width, READ_ONCE(value + n * SLICE_ROWS));
            column[j] = IS_LOADED(j < width) ? (kind == PAGED ? 0 : (uint32_t)base[n]) +
                                                   (kind ? offset[n * SLICE_ROWS] : (uint32_t)row)
                                             : 0;
            if (kind == TWO_PLANES && IS_LOADED(j < width))
                column[j] += (uint32_t)offset[upper + n * SLICE_ROWS] << 16;
        }
        AMG_UNROLL
        for (int j = 0; j < AMG_BATCH; j++)
            if (kind == PAGED && IS_LOADED(j < width)) column[j] = paged_column(pages, column[j]);
        AMG_UNROLL
        for (int j = 0; j < AMG_BATCH; j++) b[j] = IS_LOADED(j < width) ? x[column[j]] : 0;
        AMG_UNROLL
        for (int j = 0; j < AMG_BATCH; j++) sum += (REAL)a[j] * (b[j] - own);
    }
    return sum;
}

AMG_KERNEL void TYPED_KERNEL(slice_product)(apply_args k, amg_local p, double *sums) {
    uint32_t slice = (uint32_t)p / SLICE_ROWS, lane = (uint32_t)p % SLICE_ROWS;
    amg_local strip = k.s.start[slice], width = k.s.start[slice + 1] - strip, i = row_at(k.rows, p);
    amg_local first = k.s.offset_start[slice], stored = k.s.offset_start[slice + 1] - first;
    REAL added = TYPED(start_row)(k, i);
    const VALUE *value = (const VALUE *)k.value + ((size_t)strip * SLICE_ROWS + lane);
    const uint16_t *offset = k.s.offset + ((size_t)first * SLICE_ROWS + lane);
    const amg_local *base = k.s.base + strip;
    const REAL *x = (const REAL *)k.u.x.vector;
    const int batch = AMG_BATCH * SLICE_ROWS, ahead = 2 * batch + (int)lane * (AMG_BATCH - 1);
    if (sizeof(VALUE) < 8) {
        const amg_local sector = (amg_local)lane * 8; /* of bases */
        if (sector < width) prefetch_near(base + sector);
        prefetch(value + ahead - batch);
    }
    REAL product; /* short rows are bound by instructions, so they pass only the first test */
    if (!stored)
        product = TYPED(strip_sum)(value, base, offset, NO_PLANE, NULL, i, width, x, ahead);
    else if (stored == width)
        product = TYPED(strip_sum)(value, base, offset, ONE_PLANE, NULL, i, width, x, ahead);
    else if (kind_of_slice(width, stored) == TWO_PLANES)
        product = TYPED(strip_sum)(value, base, offset, TWO_PLANES, NULL, i, width, x, ahead);
    else {
        const uint16_t *pages = offset - lane + (size_t)width * SLICE_ROWS;
        prefetch_near(pages + lane);
        product = TYPED(strip_sum)(value, base, offset, PAGED, pages, i, width, x, ahead);
    }
    TYPED(finish_row)(k.u, i, added, TYPED(in_units)(product), sums);
}

/* One row in compressed form, shared among a team. */
AMG_KERNEL void TYPED_KERNEL(row_product)(apply_args k, amg_team t, amg_local p) {
    amg_local i = row_at(k.rows, p), e = k.start[i] + t.lane, end = k.start[i + 1];
    const VALUE *value = (const VALUE *)k.value;
    const REAL *x = (const REAL *)k.u.x.vector;
    REAL added = t.lane ? 0 : TYPED(start_row)(k, i), sum = 0;
    const REAL own = DIFFERENCES ? x[i] : 0;
    for (; e < end; e += AMG_BATCH * t.width) {
        REAL a[AMG_BATCH], b[AMG_BATCH];
        amg_local column[AMG_BATCH];
        AMG_UNROLL
        for (int j = 0; j < AMG_BATCH; j++) {
            amg_local at = e + j * t.width;
            a[j] = LOAD_IF(at < end, (REAL)value[PLACE_IF(at < end, at, e)]);
            column[j] = LOAD_IF(at < end, k.column[PLACE_IF(at < end, at, e)]);
        }
        AMG_UNROLL
        for (int j = 0; j < AMG_BATCH; j++) b[j] = LOAD_IF(e + j * t.width < end, x[column[j]]);
        AMG_UNROLL
        for (int j = 0; j < AMG_BATCH; j++) sum += a[j] * (b[j] - own);
    }
    REAL product = TYPED(in_units)(sizeof(REAL) == 8 ? (REAL)team_sum(t, sum) : team_sum_fp32(t, (float)sum));
    if (!t.lane) TYPED(finish_row)(k.u, i, added, product, t.sums);
}

/* The update with the identity for A. Here x may be y. */
AMG_KERNEL void TYPED_KERNEL(combine)(apply_args k, amg_local i, double *sums) {
    TYPED(finish_row)(k.u, i, TYPED(added_terms)(k.u, i), ((const REAL *)k.u.x.vector)[i], sums);
}

#undef REAL
#undef VALUE
#undef DIFFERENCES
#undef TYPED
#undef TYPED_KERNEL
