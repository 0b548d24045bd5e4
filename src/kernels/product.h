/* The sparse product C = A B, by rows (Gustavson 1978): row i of C is the sum of the rows j of B, each times
 * a_ij. A team of lanes (team.h) makes one row, and collects its sums in a hash table keyed by the column.
 * The table lies in the team's scratch memory, and has 2^table_bits slots:
 *
 *   product_count:                   amg_local column[slots]
 *   product_fill:  double sum[slots], amg_local column[slots]
 *
 * A row that outgrows its table goes on the list `later`, and matrix/product.c runs that list again with a
 * larger table.
 *
 * An entry of A's row with its row of B is a term. The team splits into groups of `span` lanes. Each group
 * takes one term, and its lanes share that row of B. The columns of one row differ, so a group's lanes never
 * meet in a slot. The groups take turns to add. So no sum needs an atomic, and the order of its terms is the
 * same in every run.
 *
 * All three matrices are in compressed rows. The rows of C get their places in one of two ways:
 *
 *   tight: product_count measures every row first, and the rows lie end to end from c.start on
 *   loose: only a sample is measured, and each finished row takes the next free place in `room`. Row i is
 *          then c.start[i] to c_end[i], and the rows lie in any order, with gaps
 *
 * B may be loose too, so a chain of products needs no copy in between. */
#ifndef AMG_KERNELS_PRODUCT_H
#define AMG_KERNELS_PRODUCT_H

#include "kernels/kernel.h"

/* Room for rows that are placed as they are finished, so that nobody has to count them first. It is divided
 * into regions of equal size, since all rows would queue for a single counter. */
typedef struct {
    amg_local regions, capacity;
    amg_local
        *used; /* of each region, REGION_SPACING apart; the one after them is set if a row did not fit */
} product_room;

enum { REGION_SPACING = 8, REGION_RUN = 64 /* consecutive rows that share a region */ };

typedef struct {
    csr a, b;
    const amg_local *b_end;  /* where each row of b ends */
    const amg_local *wanted; /* optional CSR starts: where that row is empty, so is C's */
    bool sorted;             /* put each row of C in column order */
    csr c;
    amg_local columns; /* of C */
    amg_local *c_end;  /* with this, rows go into `room`; without, where c.start says */
    product_room room;
    amg_local step; /* above 1, the first round takes one row out of each so many */

    int table_bits;
    int span;                       /* lanes of a group, a power of two */
    const amg_local *todo;          /* the rows of this round; all without it */
    amg_local *later, *later_count; /* rows that need a larger table */
} product_args;

typedef product_args product_count_args, product_fill_args;

enum { NO_COLUMN = -1, COUNT_PROBES = 24 };

/* An entry of A, and the row of B that it multiplies. */
typedef struct {
    double factor;
    amg_local first, end;
} product_term;

AMG_KERNEL amg_local product_c_row(product_args k, amg_local item) {
    if (k.todo) return k.todo[item];
    return k.step > 1 ? item * k.step + (amg_local)((uint32_t)hash_key((amg_key)item) % (uint32_t)k.step)
                      : item;
}

/* The end of the entries of A's row that count. */
AMG_KERNEL amg_local product_a_end(product_args k, amg_local i) {
    return k.wanted && k.wanted[i] == k.wanted[i + 1] ? 0 : k.a.start[i + 1];
}

AMG_KERNEL product_term product_term_at(product_args k, amg_local e) {
    const amg_local j = k.a.column[e];
    const product_term found = {k.a.value ? k.a.value[e] : 1, k.b.start[j], k.b_end[j]};
    return found;
}

/* The slot of `column`, claimed if need be, or -1 after `probes` tries. `added` counts new columns.
 * Most columns are there already, and a read is much cheaper than a claim. */
AMG_KERNEL amg_local table_slot(amg_team t, amg_local *table, int bits, amg_local column, amg_local probes,
                                amg_local *added) {
    uint32_t slot = (uint32_t)column * 0x9e3779b1U >> (32 - bits);
    for (amg_local held; (held = atomic_read(table + slot)) != column;
         slot = (slot + 1) & ((1U << bits) - 1)) {
        if (held == NO_COLUMN) {
            if (t.width == 1)
                table[slot] = column;
            else
                held = atomic_claim(table + slot, NO_COLUMN, column);
            *added += held == NO_COLUMN;
            if (held == NO_COLUMN || held == column) break;
        }
        if (!--probes) return -1;
    }
    return (amg_local)slot;
}

/* Leaves the length of each row in c.start. Sum 0 counts the multiplications, and sum 1 the entries. */
AMG_KERNEL void product_count_kernel(product_count_args k, amg_team t, amg_local item) {
    amg_local i = product_c_row(k, item), size = 1 << k.table_bits, added = 0, full = 0,
              end = product_a_end(k, i);
    amg_local *table = (amg_local *)t.scratch, span = AMG_MIN(k.span, t.width), lane = t.lane & (span - 1);
    amg_local stride = t.width / span;
    int64_t products = 0;
    FOR_LANES (t, slot, 0, size) table[slot] = NO_COLUMN;
    team_sync(t);
    for (amg_local e = k.a.start[i] + t.lane / span; e < end && !full; e += stride) {
        const product_term b = product_term_at(k, e);
        if (!lane) products += b.end - b.first;
        for (amg_local f = b.first + lane; f < b.end; f += span)
            full |= table_slot(t, table, k.table_bits, k.b.column[f], COUNT_PROBES, &added) < 0;
    }
    added = team_count(t, full ? -size - 1 : added);
    if (added >= 0) t.sums[0] += (double)products;
    if (t.lane) return;
    k.c.start[i] = added;
    if (added < 0)
        k.later[atomic_add(k.later_count, 1)] = i;
    else
        t.sums[1] += added;
}

/* Moves the table's entries to its front, and returns how many there are. */
AMG_KERNEL amg_local table_compact(amg_team t, amg_local *table, double *sum, amg_local size) {
    amg_local kept = 0;
    for (amg_local first = 0; first < size; first += t.width) {
        amg_local column = table[first + t.lane], found;
        double value = sum[first + t.lane];
        amg_local position = kept + team_rank(t, column != NO_COLUMN, &found);
        team_sync(t);
        if (column != NO_COLUMN) {
            table[position] = column;
            sum[position] = value;
        }
        kept += found;
    }
    team_sync(t);
    return kept;
}

/* Adds a term to the table, whose sums lie before its columns. The team is a single group.
 * Returns whether this lane found no slot for an entry. */
AMG_KERNEL bool table_add_term(product_args k, amg_team t, product_term b) {
    amg_local size = 1 << k.table_bits, added = 0;
    double *sum = (double *)t.scratch;
    amg_local *table = (amg_local *)(sum + size);
    bool full = false;
    FOR_LANES (t, f, b.first, b.end) {
        const double part = b.factor * k.b.value[f];
        const amg_local slot = table_slot(t, table, k.table_bits, k.b.column[f], size, &added);
        if (slot >= 0) sum[slot] += part;
        full |= slot < 0;
    }
    team_sync(t);
    return full;
}

/* The same with a term for each group of `span` lanes. */
AMG_KERNEL bool table_add_terms(product_args k, amg_team t, amg_local span, product_term b) {
    amg_local size = 1 << k.table_bits, added = 0;
    double *sum = (double *)t.scratch;
    amg_local *table = (amg_local *)(sum + size);
    bool full = false;
    for (amg_local f = b.first + (t.lane & (span - 1)); team_any(t, f < b.end); f += span) {
        const double part = f < b.end ? b.factor * k.b.value[f] : 0;
        const amg_local slot =
            f < b.end ? table_slot(t, table, k.table_bits, k.b.column[f], size, &added) : -1;
        full |= f < b.end && slot < 0;
        for (amg_local turn = 0; turn < t.width; turn += span) {
            if (turn == (t.lane & -span) && slot >= 0) sum[slot] += part;
            team_sync(t);
        }
    }
    return full;
}

AMG_KERNEL product_term term_of_lane(amg_team t, product_term mine, int lane) {
    const product_term found = {double_of(team_read64(t, bits_of(mine.factor), lane)),
                                (amg_local)team_read(t, (uint32_t)mine.first, lane),
                                (amg_local)team_read(t, (uint32_t)mine.end, lane)};
    return found;
}

/* Adds up row i in the table. Each lane fetches one term, and the groups then take them in order. Returns
 * whether this lane found the table too small, and adds its terms' multiplications to `products`. */
AMG_KERNEL bool table_add_row(product_args k, amg_team t, amg_local i, bool full, amg_local *products) {
    const amg_local span = AMG_MIN(k.span, t.width), end = product_a_end(k, i);
    for (amg_local e = k.a.start[i]; team_any(t, e < end && !full); e += t.width) {
        product_term mine = {0, 0, 0};
        if (e + t.lane < end && !full) mine = product_term_at(k, e + t.lane);
        *products += mine.end - mine.first;
        if (span == t.width)
            for (int n = 0; n < t.width && team_any(t, e + n < end); n++)
                full |= table_add_term(k, t, term_of_lane(t, mine, n));
        else
            for (int n = 0; n < t.width && team_any(t, e + n < end); n += t.width / span)
                full |= table_add_terms(k, t, span, term_of_lane(t, mine, n + t.lane / span));
    }
    return full;
}

/* Where row i of C starts, or -1 if there is no room for it. Each round of runs goes once over the regions,
 * from a random one on, so that no period in the matrix can favour one. */
AMG_KERNEL amg_local product_place(product_args k, amg_local i, amg_local length) {
    if (!k.c_end) return k.c.start[i];
    const product_room room = k.room;
    uint32_t run = (uint32_t)i / REGION_RUN, regions = (uint32_t)room.regions;
    amg_local region = (amg_local)((run + (run / regions * 0x9e3779b1U >> 16)) % regions);
    amg_local *used = room.used + (size_t)region * REGION_SPACING;
    amg_local before = atomic_add(used, length);
    if (before < 0 || before > room.capacity - length) {
        room.used[(size_t)room.regions * REGION_SPACING] = 1;
        return -1;
    }
    k.c.start[i] = region * room.capacity + before;
    k.c_end[i] = k.c.start[i] + length;
    return k.c.start[i];
}

/* The sums are those of product_count. */
AMG_KERNEL void product_fill_kernel(product_fill_args k, amg_team t, amg_local item) {
    amg_local i = product_c_row(k, item), size = 1 << k.table_bits, products = 0;
    bool full = !k.c_end && row_length(k.c, i) > size - size / 8;
    double *sum = (double *)t.scratch;
    amg_local *table = (amg_local *)(sum + size);
    FOR_LANES (t, slot, 0, size) {
        table[slot] = NO_COLUMN;
        sum[slot] = 0;
    }
    team_sync(t);
    full = team_max(t, table_add_row(k, t, i, full, &products));
    amg_local length = table_compact(t, table, sum, size), start = -1;
    if (!full) t.sums[0] += products;
    if (!t.lane && full) k.later[atomic_add(k.later_count, 1)] = i;
    if (!t.lane && !full) {
        start = product_place(k, i, length);
        t.sums[1] += length;
    }
    start = (amg_local)team_read(t, (uint32_t)start, 0);
    FOR_LANES (t, j, 0, start < 0 ? 0 : length) {
        amg_local column = table[j], position = k.sorted ? 0 : j;
        if (k.sorted)
            for (amg_local other = 0; other < length; other++) position += table[other] < column;
        k.c.column[start + position] = column;
        k.c.value[start + position] = sum[j];
    }
}

/* Copies loose rows end to end. Without room for columns, only counts into to.start. */
typedef struct {
    csr from;
    const amg_local *end;
    csr to;
} tighten_args;

AMG_KERNEL void tighten_kernel(tighten_args k, amg_team t, amg_local i) {
    const amg_local first = k.from.start[i], length = k.end[i] - first;
    if (!k.to.column) {
        if (!t.lane) k.to.start[i] = length;
        return;
    }
    FOR_LANES (t, j, 0, length) {
        k.to.column[k.to.start[i] + j] = k.from.column[first + j];
        k.to.value[k.to.start[i] + j] = k.from.value[first + j];
    }
}

#endif
