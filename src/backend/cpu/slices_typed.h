/* The body of slices.c, included once for each precision. */

typedef REAL TYPED(reals) __attribute__((vector_size(GROUP * sizeof(REAL))));
typedef VALUE TYPED(values) __attribute__((vector_size(GROUP * sizeof(VALUE))));

/* GROUP rows of a slice. Built from single loads, whose indices stay in registers, a vector costs less than
 * with the processor's own gather. `planes` is a constant at each call. */
AMG_KERNEL void TYPED(multiply_group)(const VALUE *value, const amg_local *base, const uint16_t *low,
                                      int planes, const amg_local *list, amg_local width, const REAL *x,
                                      REAL *out) {
    const uint16_t *high = low + (planes == 2 ? (size_t)width * SLICE_ROWS : 0);
    ptrdiff_t at[GROUP];
    for (int lane = 0; lane < GROUP && !planes; lane++) at[lane] = list[lane];
    TYPED(reals) sum = {0};
    for (ptrdiff_t j = 0; j < width; j++) {
        const REAL *from = x + base[j];
        TYPED(values) a;
        __builtin_prefetch(value +
                           (width + j) * SLICE_ROWS); /* the next slice, which the groups read out of order */
        memcpy(&a, value + j * SLICE_ROWS, sizeof a);
#define AT(lane)                                                                                             \
    from[!planes ? at[lane]                                                                                  \
                 : low[j * SLICE_ROWS + (lane)] | (planes == 2 ? high[j * SLICE_ROWS + (lane)] << 16 : 0)]
        sum += TO_REALS(a) * (TYPED(reals)){AT(0), AT(1), AT(2), AT(3), AT(4), AT(5), AT(6), AT(7)};
#undef AT
    }
    memcpy(out, &sum, sizeof sum);
}

AMG_KERNEL void TYPED(multiply_slice)(const apply_args *k, amg_local slice, slice_rows rows,
                                      REAL *restrict product) {
    const amg_local strip = k->s.start[slice], width = k->s.start[slice + 1] - strip;
    const amg_local first = k->s.offset_start[slice], stored = k->s.offset_start[slice + 1] - first;
    const VALUE *value = (const VALUE *)k->value + (size_t)strip * SLICE_ROWS;
    const uint16_t *low = k->s.offset + (size_t)first * SLICE_ROWS;
    const amg_local *base = k->s.base + strip;
    const REAL *x = k->u.x.vector;
    REAL sum[SLICE_ROWS] = {0};
    if (!stored && !rows.list)
        for (ptrdiff_t j = 0; j < width; j++)
            FOR_SLICE (lane) sum[lane] += (REAL)value[j * SLICE_ROWS + lane] * x[base[j] + rows.first + lane];
    else
        for (int lane = 0; lane < SLICE_ROWS; lane += GROUP) {
            if (!stored)
                TYPED(multiply_group)(value + lane, base, low, 0, rows.list + lane, width, x, sum + lane);
            else if (stored == width)
                TYPED(multiply_group)(value + lane, base, low + lane, 1, NULL, width, x, sum + lane);
            else
                TYPED(multiply_group)(value + lane, base, low + lane, 2, NULL, width, x, sum + lane);
        }
    FOR_SLICE (lane) product[lane] = TYPED(in_units)(sum[lane]);
}

AMG_KERNEL void TYPED(update_slice)(const apply_args *k, amg_local slice, slice_rows rows,
                                    double (*restrict sums)[SLICE_ROWS]) {
    const update *u = &k->u;
    const REAL *first_dot = u->dot[0], *second_dot = u->dot[1];
    REAL y[SLICE_ROWS], *out = u->y;
    TYPED(multiply_slice)(k, slice, rows, y);
    if (sizeof(VALUE) == 2)
        FOR_SLICE (lane)
            y[lane] += k->shift[row_of(rows, lane)] * ((const REAL *)u->x.vector)[row_of(rows, lane)];
    FOR_SLICE (lane) y[lane] *= (REAL)u->x.factor;
    for (const term *add = u->add; add < u->add + UPDATE_TERMS; add++)
        if (add->vector)
            FOR_SLICE (lane) y[lane] += (REAL)add->factor * ((const REAL *)add->vector)[row_of(rows, lane)];
    if (first_dot)
        FOR_SLICE (lane) sums[0][lane] += (double)y[lane] * first_dot[row_of(rows, lane)];
    if (second_dot)
        FOR_SLICE (lane) {
            sums[1][lane] += (double)y[lane] * second_dot[row_of(rows, lane)];
            sums[2][lane] += (double)y[lane] * y[lane];
        }
    FOR_SLICE (lane) out[row_of(rows, lane)] = y[lane];
}

VECTORISED static void TYPED(update_slices)(const apply_args *args, amg_local count, double *totals) {
    const apply_args k = *args;
    double sums[AMG_SUMS][SLICE_ROWS] = {{0}};
    for (amg_local slice = 0; slice < count; slice++) {
        const ptrdiff_t first = (ptrdiff_t)slice * SLICE_ROWS;
        if (k.rows.map && !are_consecutive(k.rows.map + first))
            TYPED(update_slice)(&k, slice, (slice_rows){k.rows.map + first, 0}, sums);
        else
            TYPED(update_slice)(&k, slice, (slice_rows){NULL, row_at(k.rows, (amg_local)first)}, sums);
    }
    for (int i = 0; i < AMG_SUMS; i++)
        FOR_SLICE (lane) totals[i] += sums[i][lane];
}

/* A launch without scratch memory starts at item 0. */
int TYPED(cpu_slice_product)(void *state, const launch *how, const void *args) {
    (void)state;
    double sums[AMG_SUMS] = {0};
    TYPED(update_slices)(args, how->count / SLICE_ROWS, sums);
    for (amg_local p = how->count / SLICE_ROWS * SLICE_ROWS; p < how->count; p++)
        TYPED_KERNEL(slice_product)(*(const apply_args *)args, p, sums);
    store_sums(how, sums);
    return 1;
}

/* Rows in compressed form. Four sums, since each addition waits for the one before. */
static void TYPED(update_rows)(const apply_args *args, amg_local count, double *totals) {
    const apply_args k = *args;
    const VALUE *value = k.value;
    const REAL *x = k.u.x.vector;
    double sums[AMG_SUMS] = {0};
    for (amg_local p = 0; p < count; p++) {
        const amg_local i = row_at(k.rows, p);
        ptrdiff_t e = k.start[i], end = k.start[i + 1];
        REAL a = 0, b = 0, c = 0, d = 0;
        for (; e + 4 <= end; e += 4) {
            a += (REAL)value[e] * x[k.column[e]], b += (REAL)value[e + 1] * x[k.column[e + 1]];
            c += (REAL)value[e + 2] * x[k.column[e + 2]], d += (REAL)value[e + 3] * x[k.column[e + 3]];
        }
        for (; e < end; e++) a += (REAL)value[e] * x[k.column[e]];
        TYPED(finish_row)(k.u, i, TYPED(start_row)(k, i), TYPED(in_units)((a + b) + (c + d)), sums);
    }
    for (int i = 0; i < AMG_SUMS; i++) totals[i] = sums[i];
}

int TYPED(cpu_row_product)(void *state, const launch *how, const void *args) {
    (void)state;
    double sums[AMG_SUMS];
    TYPED(update_rows)(args, how->count, sums);
    store_sums(how, sums);
    return 1;
}

#undef REAL
#undef VALUE
#undef TO_REALS
#undef TYPED
#undef TYPED_KERNEL
