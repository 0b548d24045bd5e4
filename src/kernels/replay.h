/* The product C = A B once more, for new values in the same patterns. Each multiplication has a byte that
 * says to which entry of C's row it adds, so no column of B or C is read, and no table is searched. The bytes
 * of row i start at first[i], and follow the entries of A and then those of B. The terms are added in the
 * order of product.h. */
#ifndef AMG_KERNELS_REPLAY_H
#define AMG_KERNELS_REPLAY_H

#include "kernels/product.h"

enum { LONGEST_REPLAYED = 256 };

typedef struct {
    product_args of; /* whose c and c_end have the pattern */
    amg_local *first;
    uint8_t *place;
    double *longest; /* of C's rows */
} replay_args;

typedef replay_args replay_count_args, replay_record_args, replay_fill_args;

/* Leaves the multiplications of each row in `first`. */
AMG_KERNEL void replay_count_kernel(replay_count_args k, amg_team t, amg_local i) {
    amg_local products = 0;
    FOR_LANES (t, e, k.of.a.start[i], product_a_end(k.of, i)) {
        const amg_local j = k.of.a.column[e];
        products += k.of.b_end[j] - k.of.b.start[j];
    }
    products = team_count(t, products);
    if (t.lane) return;
    k.first[i] = products;
    raise_to(k.longest, k.of.c_end[i] - k.of.c.start[i]);
}

/* The scratch memory is a table of C's columns, and then a byte for each slot with that column's place. */
AMG_KERNEL void replay_record_kernel(replay_record_args k, amg_team t, amg_local i) {
    const int bits = k.of.table_bits;
    const amg_local size = 1 << bits, start = k.of.c.start[i];
    amg_local *table = (amg_local *)t.scratch, added = 0;
    uint8_t *place_of = (uint8_t *)(table + size), *place = k.place + k.first[i];
    FOR_LANES (t, slot, 0, size) table[slot] = NO_COLUMN;
    team_sync(t);
    FOR_LANES (t, e, start, k.of.c_end[i])
        place_of[table_slot(t, table, bits, k.of.c.column[e], size, &added)] = (uint8_t)(e - start);
    team_sync(t);
    for (amg_local e = k.of.a.start[i], end = product_a_end(k.of, i); e < end; e++) {
        const product_term b = product_term_at(k.of, e);
        FOR_LANES (t, f, b.first, b.end)
            place[f - b.first] = place_of[table_slot(t, table, bits, k.of.b.column[f], size, &added)];
        place += b.end - b.first;
    }
}

/* The scratch memory has the row's sums. */
AMG_KERNEL void replay_fill_kernel(replay_fill_args k, amg_team t, amg_local i) {
    const amg_local start = k.of.c.start[i], length = k.of.c_end[i] - start, end = product_a_end(k.of, i);
    double *sum = (double *)t.scratch;
    amg_local at = k.first[i];
    FOR_LANES (t, j, 0, length) sum[j] = 0;
    team_sync(t);
    for (amg_local e = k.of.a.start[i]; team_any(t, e < end); e += t.width) {
        product_term mine = {0, 0, 0};
        if (e + t.lane < end) mine = product_term_at(k.of, e + t.lane);
        for (int n = 0; n < t.width; n++) {
            const product_term b = term_of_lane(t, mine, n);
            FOR_LANES (t, f, b.first, b.end) sum[k.place[at + (f - b.first)]] += b.factor * k.of.b.value[f];
            at += b.end - b.first;
            team_sync(t);
        }
    }
    FOR_LANES (t, j, 0, length) k.of.c.value[start + j] = sum[j];
}

#endif
