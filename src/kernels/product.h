/* The sparse product C = A B, a team for each row, with a hash table in the team's scratch memory.
 * The team takes the entries of A's row one after another and spreads over that row of B, whose columns
 * differ. So no two lanes add to one sum at a time, and each sum runs in the order of A's row. */
#ifndef AMG_KERNELS_PRODUCT_H
#define AMG_KERNELS_PRODUCT_H

#include "kernels/kernel.h"

typedef struct {
    csr a, b, b_more;           /* row j of B is row j - b.rows of b_more once j reaches b.rows */
    amg_local own;              /* b's columns from here on become ghost_map[column - own] ... */
    const amg_local *ghost_map; /* ... if there is a map */
    const amg_local *wanted;    /* optional CSR starts: where that row is empty, so is C's */
    bool sorted;                /* put each row of C in column order */
    csr c;

    int table_bits;
    const amg_local *todo;          /* the rows of this round; all without it */
    amg_local *later, *later_count; /* rows that need a larger table */
} product_args;

typedef product_args product_count_args, product_fill_args;

enum { NO_COLUMN = -1, COUNT_PROBES = 24 };

typedef struct {
    const amg_local *column, *map;
    const double *value;
    amg_local first, end;
} product_row;

AMG_KERNEL product_row product_b_row(product_args k, amg_local j) {
    bool more = j >= k.b.rows;
    const amg_local *start = more ? k.b_more.start + (j - k.b.rows) : k.b.start + j;
    product_row row = {more ? k.b_more.column : k.b.column, more ? NULL : k.ghost_map,
                       more ? k.b_more.value : k.b.value, start[0], start[1]};
    return row;
}

AMG_KERNEL amg_local product_column(product_row row, amg_local own, amg_local e) {
    amg_local column = row.column[e];
    return row.map && column >= own ? row.map[column - own] : column;
}

/* The slot of `column`, claimed if need be, or -1 after `probes` tries. `added` counts new columns. */
AMG_KERNEL amg_local table_slot(amg_local *table, int bits, amg_local column, amg_local probes,
                                amg_local *added) {
    uint32_t slot = (uint32_t)column * 0x9e3779b1U >> (32 - bits);
    for (; probes; probes--, slot = (slot + 1) & ((1U << bits) - 1)) {
        amg_local held = atomic_claim(table + slot, NO_COLUMN, column);
        *added += held == NO_COLUMN;
        if (held == NO_COLUMN || held == column) return (amg_local)slot;
    }
    return -1;
}

/* Leaves the length of each row in c.start, and the number of multiplications in sum 0. */
AMG_KERNEL void product_count_kernel(product_count_args k, amg_team t, amg_local item) {
    amg_local i = k.todo ? k.todo[item] : item, size = 1 << k.table_bits, added = 0, full = 0;
    amg_local end = k.wanted && k.wanted[i] == k.wanted[i + 1] ? 0 : k.a.start[i + 1];
    amg_local *table = (amg_local *)t.scratch;
    int64_t products = 0;
    FOR_LANES (t, slot, 0, size) table[slot] = NO_COLUMN;
    team_sync(t);
    for (amg_local e = k.a.start[i]; e < end && !full; e++) {
        product_row b = product_b_row(k, k.a.column[e]);
        products += b.end - b.first;
        FOR_LANES (t, f, b.first, b.end)
            full |= table_slot(table, k.table_bits, product_column(b, k.own, f), COUNT_PROBES, &added) < 0;
    }
    added = team_count(t, added);
    full = team_count(t, full);
    if (t.lane) return;
    k.c.start[i] = added;
    if (full)
        k.later[atomic_next(k.later_count)] = i;
    else
        t.sums[0] += (double)products;
}

/* Moves the table's entries to its front. */
AMG_KERNEL void table_compact(amg_team t, amg_local *table, double *sum, amg_local size) {
    for (amg_local first = 0, kept = 0; first < size; first += t.width) {
        amg_local column = table[first + t.lane], found;
        double value = sum[first + t.lane];
        amg_local position = kept + team_rank(t, column != NO_COLUMN, &found);
        team_sync(t);
        if (column != NO_COLUMN) table[position] = column, sum[position] = value;
        kept += found;
    }
    team_sync(t);
}

AMG_KERNEL void product_fill_kernel(product_fill_args k, amg_team t, amg_local item) {
    amg_local i = k.todo ? k.todo[item] : item, size = 1 << k.table_bits, added = 0;
    amg_local length = row_length(k.c, i);
    if (length > size - size / 8) {
        if (!t.lane) k.later[atomic_next(k.later_count)] = i;
        return;
    }
    if (!length) return;
    double *sum = (double *)t.scratch;
    amg_local *table = (amg_local *)(sum + size);
    FOR_LANES (t, slot, 0, size) table[slot] = NO_COLUMN, sum[slot] = 0;
    team_sync(t);
    for (amg_local e = k.a.start[i], end = k.a.start[i + 1]; e < end; e++) {
        product_row b = product_b_row(k, k.a.column[e]);
        double factor = k.a.value ? k.a.value[e] : 1;
        FOR_LANES (t, f, b.first, b.end) {
            double part = factor * b.value[f];
            sum[table_slot(table, k.table_bits, product_column(b, k.own, f), size, &added)] += part;
        }
        team_sync(t);
    }
    table_compact(t, table, sum, size);
    FOR_LANES (t, j, 0, length) {
        amg_local column = table[j], position = k.sorted ? 0 : j;
        if (k.sorted)
            for (amg_local other = 0; other < length; other++) position += table[other] < column;
        k.c.column[k.c.start[i] + position] = column;
        k.c.value[k.c.start[i] + position] = sum[j];
    }
}

#endif
