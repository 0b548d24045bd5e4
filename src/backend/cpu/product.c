/* The sparse product with one accumulator for each column (Gustavson 1978), in place of hash tables.
 * A row's multiplications are first laid end to end, so that no branch depends on the lengths of B's rows. */
#include "kernels/product.h"
#include "backend/cpu/tuned.h"
#include "base/host.h"

#include <stdlib.h>

enum { QUEUE = 512, LARGEST_BLOCK = 16, COUNTED_SORT = 512, SORT_LANES = 8 };

/* Between rows, every sum is zero and no column is used. */
typedef struct {
    double *sum;      /* of each column */
    bool *used;       /* of each column */
    amg_local *found; /* the present row's columns, with room for SORT_LANES more */
    amg_local length;
    int64_t products;
} row_state;

typedef struct {
    amg_local column[QUEUE + LARGEST_BLOCK];
    double value[QUEUE + LARGEST_BLOCK];
} queue;

/* In two loops, since a store whose address waits for a load holds up the loads after it. */
AMG_KERNEL void accumulate(row_state *s, const queue *restrict q, ptrdiff_t count) {
    bool was_used[QUEUE + LARGEST_BLOCK], *restrict used = s->used;
    double *restrict sum = s->sum;
    amg_local *restrict found = s->found + s->length;
#pragma GCC unroll 4
    for (ptrdiff_t f = 0; f < count; f++) {
        const ptrdiff_t column = q->column[f];
        was_used[f] = used[column];
        used[column] = true;
        sum[column] += q->value[f];
    }
#pragma GCC unroll 4
    for (ptrdiff_t f = 0; f < count; f++) {
        *found = q->column[f];
        found += !was_used[f];
    }
    s->length = (amg_local)(found - s->found);
    s->products += count;
}

/* The slow way, which suits any row of B. Returns the new length of the queue. */
static ptrdiff_t queue_row(const product_args *k, row_state *s, queue *q, ptrdiff_t queued, product_term b) {
    for (amg_local f = b.first; f < b.end; f++) {
        q->column[queued] = k->b.column[f];
        q->value[queued] = b.factor * k->b.value[f];
        if (++queued >= QUEUE) {
            accumulate(s, q, queued);
            queued = 0;
        }
    }
    return queued;
}

/* Asks for the row of B that a later entry of A needs, and for the bounds of one later still. */
AMG_KERNEL void fetch_later_rows(const product_args *k, ptrdiff_t e) {
    enum { NEAR = 12, FAR = 24 };
    if (e >= k->a.entries - FAR) return;
    const amg_local near = k->a.column[e + NEAR], far = k->a.column[e + FAR];
    __builtin_prefetch(k->b.start + far);
    __builtin_prefetch(k->b_end + far);
    const size_t first = (size_t)k->b.start[near];
    fetch_early(k->b.column, first * sizeof(amg_local), (LARGEST_BLOCK + 1) * sizeof(amg_local));
    fetch_early(k->b.value, first * sizeof(double), (LARGEST_BLOCK + 1) * sizeof(double));
}

/* Short rows of B are copied as whole blocks, and the next row overwrites the excess. `block` is a constant
 * at each call. `k` is a copy of `args` that no call sees, so that it can stay in registers. */
AMG_KERNEL void multiply_row(const product_args *args, const product_args *k, row_state *s, amg_local i,
                             amg_local block) {
    queue q;
    ptrdiff_t queued = 0;
    s->length = 0;
    for (ptrdiff_t e = k->a.start[i], end = product_a_end(*k, i); e < end; e++) {
        if (block == LARGEST_BLOCK) fetch_later_rows(k, e);
        const product_term b = product_term_at(*k, e);
        if (__builtin_expect(b.end - b.first > block || b.first > k->b.entries - block, 0)) {
            queued = queue_row(args, s, &q, queued, b);
            continue;
        }
        const double *restrict value = k->b.value + b.first;
        memcpy(q.column + queued, k->b.column + b.first, block * sizeof *q.column);
        for (ptrdiff_t f = 0; f < block; f++) q.value[queued + f] = b.factor * value[f];
        queued += b.end - b.first;
        if (queued >= QUEUE) {
            accumulate(s, &q, queued);
            queued = 0;
        }
    }
    accumulate(s, &q, queued);
}

static int compare_columns(const void *a, const void *b) {
    return *(const amg_local *)a - *(const amg_local *)b;
}

/* Each column's place in order, by counting the smaller ones, which takes no branch. */
AMG_KERNEL void rank_columns(amg_local *found, amg_local length, amg_local *position) {
    typedef amg_local columns __attribute__((vector_size(SORT_LANES * sizeof(amg_local))));
    const columns padding = (columns){0} + INT32_MAX;
    memcpy(found + length, &padding, sizeof padding);
    for (ptrdiff_t j = 0; j < length; j += SORT_LANES) {
        columns mine, smaller = {0};
        memcpy(&mine, found + j, sizeof mine);
        for (ptrdiff_t other = 0; other < length; other += SORT_LANES)
            for (int n = 0; n < SORT_LANES; n++) smaller -= found[other + n] < mine; /* true is -1 */
        memcpy(position + j, &smaller, sizeof smaller);
    }
}

AMG_KERNEL double take_sum(const row_state *s, amg_local column) {
    const double sum = s->sum[column];
    s->sum[column] = 0;
    s->used[column] = false;
    return sum;
}

AMG_KERNEL void store_row(const product_args *k, const row_state *s, amg_local start) {
    const amg_local length = s->length;
    const bool counts = k->sorted && length <= COUNTED_SORT;
    amg_local position[COUNTED_SORT];
    if (counts) rank_columns(s->found, length, position);
    if (k->sorted && !counts) qsort(s->found, (size_t)length, sizeof *s->found, compare_columns);
    for (amg_local j = 0; j < length; j++) {
        const amg_local column = s->found[j], at = start + (counts ? position[j] : j);
        k->c.column[at] = column;
        k->c.value[at] = take_sum(s, column);
    }
}

VECTORISED static void multiply_rows(const product_args *args, const launch *how, bool filling) {
    product_args k = *args;
    k.todo = NULL; /* no row waits for a later round here, and caches like the rows in their own order */
    row_state s = {HOST_NEW(double, k.columns), HOST_NEW(bool, k.columns),
                   HOST_NEW(amg_local, k.columns + SORT_LANES)};
    const double b_length = (double)k.b.entries / AMG_MAX(k.b.rows, 1);
    int64_t entries = 0;
    for (amg_local item = how->first; item < how->first + how->count; item++) {
        const amg_local i = product_c_row(k, item);
        if (b_length <= 1)
            multiply_row(args, &k, &s, i, 1);
        else if (b_length <= 6)
            multiply_row(args, &k, &s, i, LARGEST_BLOCK / 2);
        else
            multiply_row(args, &k, &s, i, LARGEST_BLOCK);
        entries += s.length;
        const amg_local start = filling ? product_place(k, i, s.length) : -1;
        if (!filling) k.c.start[i] = s.length;
        if (start >= 0) store_row(&k, &s, start);
        for (amg_local j = 0; start < 0 && j < s.length; j++) take_sum(&s, s.found[j]);
    }
    store_sums(how, (const double[]){(double)s.products, (double)entries, 0});
    free(s.sum);
    free(s.used);
    free(s.found);
}

int cpu_product_count(void *state, const launch *how, const void *args) {
    (void)state;
    multiply_rows(args, how, false);
    return 1;
}

int cpu_product_fill(void *state, const launch *how, const void *args) {
    (void)state;
    multiply_rows(args, how, true);
    return 1;
}
