/* The sparse product C = A B, a team for each row, with a hash table in the team's scratch memory.
 * The team splits into groups. Each takes an entry of A's row and spreads over that row of B, whose columns
 * differ. Groups take turns to add, so no two lanes touch one sum at a time, and the order is fixed. */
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
    int span;                       /* lanes of a group, a power of two */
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
AMG_KERNEL amg_local table_slot(amg_team t, amg_local *table, int bits, amg_local column, amg_local probes,
                                amg_local *added) {
    uint32_t slot = (uint32_t)column * 0x9e3779b1U >> (32 - bits);
    for (; probes; probes--, slot = (slot + 1) & ((1U << bits) - 1)) {
        /* Most columns are there already, and a read is much cheaper than a claim. */
        amg_local held = atomic_read(table + slot);
        if (held == NO_COLUMN && t.width == 1)
            table[slot] = column;
        else if (held == NO_COLUMN)
            held = atomic_claim(table + slot, NO_COLUMN, column);
        *added += held == NO_COLUMN;
        if (held == NO_COLUMN || held == column) return (amg_local)slot;
    }
    return -1;
}

/* Leaves the length of each row in c.start, and the number of multiplications in sum 0. */
AMG_KERNEL void product_count_kernel(product_count_args k, amg_team t, amg_local item) {
    amg_local i = k.todo ? k.todo[item] : item, size = 1 << k.table_bits, added = 0, full = 0;
    amg_local end = k.wanted && k.wanted[i] == k.wanted[i + 1] ? 0 : k.a.start[i + 1];
    amg_local *table = (amg_local *)t.scratch, span = AMG_MIN(k.span, t.width), lane = t.lane & (span - 1);
    amg_local stride = t.width / span;
    int64_t products = 0;
    FOR_LANES (t, slot, 0, size) table[slot] = NO_COLUMN;
    team_sync(t);
    for (amg_local e = k.a.start[i] + t.lane / span; e < end && !full; e += stride) {
        product_row b = product_b_row(k, k.a.column[e]);
        if (!lane) products += b.end - b.first;
        for (amg_local f = b.first + lane; f < b.end; f += span)
            full |= table_slot(t, table, k.table_bits, product_column(b, k.own, f), COUNT_PROBES, &added) < 0;
    }
    added = team_count(t, full ? -size - 1 : added);
    if (added >= 0) t.sums[0] += (double)products;
    if (t.lane) return;
    k.c.start[i] = added;
    if (added < 0) k.later[atomic_next(k.later_count)] = i;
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

/* Adds `factor` times each group's row of B to the table, whose sums lie before its columns. */
AMG_KERNEL void table_add_rows(product_args k, amg_team t, amg_local span, product_row b, double factor) {
    amg_local size = 1 << k.table_bits, added = 0;
    double *sum = (double *)t.scratch;
    amg_local *table = (amg_local *)(sum + size);
    if (span == t.width) { /* one group has no turns to take */
        FOR_LANES (t, f, b.first, b.end) {
            double part = factor * b.value[f];
            sum[table_slot(t, table, k.table_bits, product_column(b, k.own, f), size, &added)] += part;
        }
        team_sync(t);
        return;
    }
    for (amg_local f = b.first + (t.lane & (span - 1)); team_any(t, f < b.end); f += span) {
        double part = f < b.end ? factor * b.value[f] : 0;
        amg_local slot =
            f < b.end ? table_slot(t, table, k.table_bits, product_column(b, k.own, f), size, &added) : -1;
        for (amg_local turn = 0; turn < t.width; turn += span) {
            if (turn == (t.lane & -span) && slot >= 0) sum[slot] += part;
            team_sync(t);
        }
    }
}

AMG_KERNEL void product_fill_kernel(product_fill_args k, amg_team t, amg_local item) {
    amg_local i = k.todo ? k.todo[item] : item, size = 1 << k.table_bits, length = row_length(k.c, i);
    if (length > size - size / 8) {
        if (!t.lane) k.later[atomic_next(k.later_count)] = i;
        length = 0;
    }
    if (!team_any(t, length > 0)) return;
    double *sum = (double *)t.scratch;
    amg_local *table = (amg_local *)(sum + size);
    FOR_LANES (t, slot, 0, size) table[slot] = NO_COLUMN, sum[slot] = 0;
    team_sync(t);
    amg_local span = AMG_MIN(k.span, t.width), groups = t.width / span, end = length ? k.a.start[i + 1] : 0;
    for (amg_local e = k.a.start[i] + t.lane / span; team_any(t, e < end); e += groups) {
        product_row b = {k.b.column, NULL, k.b.value, 0, 0};
        if (e < end) b = product_b_row(k, k.a.column[e]);
        table_add_rows(k, t, span, b, e < end && k.a.value ? k.a.value[e] : 1);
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
