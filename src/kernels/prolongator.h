/* Kernels that make P, and pass facts from the roots to the coarse rows. */
#ifndef AMG_KERNELS_PROLONGATOR_H
#define AMG_KERNELS_PROLONGATOR_H

#include "kernels/aggregates.h"
#include "kernels/strength.h"

/* T: row i has `vector[i]` (1 if absent) in its aggregate's column. A column that another rank owns gets
 * the provisional ghost slot i. Without room for columns, counts into t.start. */
typedef struct {
    const amg_global *aggregate;
    const double *vector;
    column_space space;
    csr t;
} tentative_args;

AMG_KERNEL void tentative_kernel(tentative_args k, amg_local i) {
    amg_global aggregate = k.aggregate[i];
    if (!k.t.column)
        k.t.start[i] = aggregate != NO_AGGREGATE;
    else if (aggregate != NO_AGGREGATE) {
        amg_local e = k.t.start[i];
        k.t.column[e] =
            space_owns(k.space, aggregate) ? (amg_local)(aggregate - k.space.first) : k.space.own + i;
        k.t.value[e] = vector_at(k.vector, i);
    }
}

/* Makes P from a product's rows, drops its small entries, and restores each row's sum. Without room for
 * columns, counts into p.start.
 *
 * With aggregates the product is A T, and P = T - omega D^-1 (A T). Without, P is the product itself. */
typedef struct {
    csr product;
    const amg_local *product_end;
    column_space space;
    const amg_global *aggregate;
    const double *vector, *diagonal, *scale;
    double omega;
    double drop; /* entries below this share of their row's largest */
    int most;    /* entries of a row, not counting ties; 0 for any number */
    csr p;
} prolongator_args;

typedef struct {
    amg_local first, end, home;
    double at_home, factor;
} raw_row;

/* A product with a condition, since a CPU could not predict the branch. */
AMG_KERNEL double raw_entry(prolongator_args k, raw_row row, amg_local e) {
    return (k.product.column[e] == row.home) * row.at_home + row.factor * k.product.value[e];
}

AMG_KERNEL raw_row raw_row_of(prolongator_args k, amg_local i) {
    raw_row row = {k.product.start[i], k.product_end[i], -1, 0, 1};
    if (!k.aggregate || row.first == row.end) return row;
    const double share = k.diagonal[i] * k.scale[i] * k.scale[i]; /* of the diagonal that lumping has left */
    row.home = space_local(k.space, k.aggregate[i]);
    row.at_home = vector_at(k.vector, i);
    row.factor = share > 1e-9 ? -k.omega / k.diagonal[i] : 0;
    return row;
}

/* The least magnitude that stays. */
AMG_KERNEL double least_kept(prolongator_args k, raw_row row) {
    const double tie = 1 - 1e-6;
    double largest = 0;
    for (amg_local e = row.first; e < row.end; e++) largest = larger(fabs(raw_entry(k, row, e)), largest);
    const double least = k.drop * largest;
    if (!k.most || row.end - row.first <= k.most) return least;
    while (largest > least) {
        double next = 0;
        amg_local count = 0;
        for (amg_local e = row.first; e < row.end; e++) {
            const double size = fabs(raw_entry(k, row, e));
            count += size >= tie * largest;
            next = size < tie * largest ? larger(size, next) : next;
        }
        if (count >= k.most) return tie * largest;
        largest = next;
    }
    return least;
}

/* In a graph without geometry, a row can reach a number of aggregates that grows with the graph, and the work
 * of R (A P) with it. A longer row than this is therefore left as it is in T. */
enum { LONGEST_SMOOTHED = 16 };

AMG_KERNEL void prolongator_kernel(prolongator_args k, amg_local i) {
    const raw_row row = raw_row_of(k, i);
    double least = least_kept(k, row), whole = 0, kept = 0;
    amg_local count = 0;
    for (amg_local e = row.first; e < row.end; e++) {
        const double value = raw_entry(k, row, e);
        const bool keeps = !(fabs(value) < least);
        whole += value;
        kept += keeps * value;
        count += keeps;
    }
    double factor = whole / kept;
    if (!(factor >= 0.5 && factor <= (k.most ? INFINITY : 2))) {
        factor = 1;
        least = 0;
        count = row.end - row.first;
    }
    const bool is_plain = k.aggregate && count > LONGEST_SMOOTHED;
    if (!k.p.column) {
        k.p.start[i] = is_plain ? 1 : count;
        return;
    }
    if (is_plain) {
        k.p.column[k.p.start[i]] = row.home;
        k.p.value[k.p.start[i]] = row.at_home;
        return;
    }
    for (amg_local e = row.first, out = k.p.start[i], last = out + count; out < last; e++) {
        const double value = raw_entry(k, row, e);
        k.p.column[out] = k.product.column[e]; /* the next entry overwrites one that is dropped */
        k.p.value[out] = factor * value;
        out += !(fabs(value) < least);
    }
}

/* An aggregate that covers a whole floating part has a zero diagonal, up to this share of its root's. */
#define NULL_DIAGONAL 1e-11

/* Gives each coarse row a key from its root's, and the least diagonal that counts as positive. An item is a
 * node. */
typedef struct {
    const amg_local *position;
    amg_global first_root;
    int block, coarse_block; /* rows of a node */
    column_space space;
    const amg_key *key;
    const double *vector, *scale;
    amg_key *coarse_key; /* optional */
    double *coarse_floor;
} inherit_args;

AMG_KERNEL void inherit_kernel(inherit_args k, amg_local node) {
    if (!is_selected(k.position, node)) return;
    const amg_local first = node * k.block;
    double size = 0;
    for (amg_local i = first; i < first + k.block; i++)
        if (k.scale[i] > 0) size = larger(vector_at(k.vector, i) / k.scale[i], size);
    for (int n = 0; n < k.coarse_block; n++) {
        const amg_local column = space_local(k.space, (k.first_root + k.position[node]) * k.coarse_block + n);
        if (k.coarse_key) k.coarse_key[column] = k.key[first] ^ (amg_key)n << 56;
        k.coarse_floor[column] = NULL_DIAGONAL * size * size;
    }
}

#endif
