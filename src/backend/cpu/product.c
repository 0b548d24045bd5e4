/* The sparse product with one accumulator for each column (Gustavson 1978), in place of hash tables.
 * A row's multiplications are first laid end to end, so that no branch depends on the lengths of B's rows. */
#include "kernels/product.h"
#include "backend/cpu/tuned.h"
#include "base/host.h"

#include <stdlib.h>

enum { QUEUE = 512, LARGEST_BLOCK = 16, COUNTED_SORT = 512 };

typedef struct {
    double *sum;         /* of each column */
    amg_local *last_row; /* that used each column, plus one */
    amg_local *found;    /* the present row's columns */
    amg_local row, length;
    int64_t products;
} row_state;

typedef struct {
    amg_local column[QUEUE + LARGEST_BLOCK];
    double value[QUEUE + LARGEST_BLOCK];
} queue;

/* In two loops, since a store whose address waits for a load holds up the loads after it. */
AMG_KERNEL void accumulate(row_state *s, const queue *q, amg_local count, bool filling) {
    unsigned char is_new[QUEUE + LARGEST_BLOCK];
    double *restrict sum = s->sum;
    amg_local *restrict last_row = s->last_row, *restrict found = s->found + s->length;
    const amg_local row = s->row;
    for (amg_local f = 0; f < count; f++) {
        const amg_local column = q->column[f];
        is_new[f] = last_row[column] != row;
        last_row[column] = row;
        if (filling) sum[column] += q->value[f];
    }
    for (amg_local f = 0; f < count; f++) *found = q->column[f], found += is_new[f];
    s->length = (amg_local)(found - s->found);
    s->products += count;
}

/* Whether a whole block can be read from entry `first` on, and has no column that must be mapped. */
AMG_KERNEL bool is_plain_block(const product_args *k, product_row b, amg_local readable, amg_local block) {
    if (b.first > readable - block) return false;
    if (!b.map) return true;
    amg_local most = 0;
    for (amg_local j = 0; j < block; j++) most = AMG_MAX(most, b.column[b.first + j]);
    return most < k->own;
}

/* B's rows are copied in whole blocks, and the next row overwrites the excess.
 * `block` and `filling` are constants at each call. */
AMG_KERNEL void multiply_row(const product_args *k, row_state *s, amg_local i, amg_local block,
                             bool filling) {
    queue q;
    amg_local queued = 0;
    s->row = i + 1, s->length = 0;
    for (amg_local e = k->a.start[i], end = product_a_end(*k, i); e < end; e++) {
        const amg_local j = k->a.column[e], readable = j < k->b.rows ? k->b.entries : k->b_more.entries;
        const double factor = k->a.value ? k->a.value[e] : 1;
        product_row b = product_b_row(*k, j);
        do {
            const amg_local count = AMG_MIN(b.end - b.first, block);
            if (is_plain_block(k, b, readable, block)) {
                memcpy(q.column + queued, b.column + b.first, block * sizeof *q.column);
                for (amg_local f = 0; filling && f < block; f++)
                    q.value[queued + f] = factor * b.value[b.first + f];
            } else
                for (amg_local f = 0; f < count; f++) {
                    q.column[queued + f] = product_column(b, k->own, b.first + f);
                    q.value[queued + f] = factor * b.value[b.first + f];
                }
            queued += count, b.first += count;
            if (queued >= QUEUE) accumulate(s, &q, queued, filling), queued = 0;
        } while (b.first < b.end);
    }
    accumulate(s, &q, queued, filling);
}

static int compare_columns(const void *a, const void *b) {
    return *(const amg_local *)a - *(const amg_local *)b;
}

/* Short rows are sorted by counting the smaller columns, which takes no branch. */
AMG_KERNEL void store_row(const product_args *k, const row_state *s, amg_local start) {
    const amg_local *found = s->found, length = s->length;
    const bool counts = k->sorted && length <= COUNTED_SORT;
    if (k->sorted && !counts) qsort(s->found, (size_t)length, sizeof *found, compare_columns);
    for (amg_local j = 0; j < length; j++) {
        amg_local column = found[j], position = counts ? 0 : j;
        if (counts)
            for (amg_local other = 0; other < length; other++) position += found[other] < column;
        k->c.column[start + position] = column;
        k->c.value[start + position] = s->sum[column];
    }
}

AMG_KERNEL void multiply_rows(const product_args *args, const launch *how, bool filling) {
    const product_args k = *args;
    row_state s = {HOST_NEW(double, k.columns), HOST_NEW(amg_local, k.columns),
                   HOST_NEW(amg_local, k.columns + 1)};
    const double b_length = (double)k.b.entries / AMG_MAX(k.b.rows, 1);
    int64_t entries = 0;
    for (amg_local item = how->first; item < how->first + how->count; item++) {
        const amg_local i = product_c_row(k, item);
        if (b_length <= 1)
            multiply_row(&k, &s, i, 1, filling);
        else if (b_length <= 6)
            multiply_row(&k, &s, i, LARGEST_BLOCK / 2, filling);
        else
            multiply_row(&k, &s, i, LARGEST_BLOCK, filling);
        entries += s.length;
        const amg_local start = filling ? product_place(k, i, s.length) : -1;
        if (!filling) k.c.start[i] = s.length;
        if (start >= 0) store_row(&k, &s, start);
        for (amg_local j = 0; filling && j < s.length; j++) s.sum[s.found[j]] = 0;
    }
    store_sums(how, (const double[]){(double)s.products, (double)entries, 0});
    free(s.sum), free(s.last_row), free(s.found);
}

VECTORISED static void count_rows(const product_args *k, const launch *how) { multiply_rows(k, how, false); }
VECTORISED static void fill_rows(const product_args *k, const launch *how) { multiply_rows(k, how, true); }

int cpu_product_count(void *state, const launch *how, const void *args) {
    (void)state;
    count_rows(args, how);
    return 1;
}

int cpu_product_fill(void *state, const launch *how, const void *args) {
    (void)state;
    fill_rows(args, how);
    return 1;
}
