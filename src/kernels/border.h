/* The entries of a matrix in ghost columns, kept apart so that the rest can be multiplied while the ghosts
 * travel. All rows then keep their order and their patterns. */
#ifndef AMG_KERNELS_BORDER_H
#define AMG_KERNELS_BORDER_H

#include "kernels/apply.h"

typedef struct {
    amg_local *row;   /* of the matrix, for each row of `entries` */
    csr entries;      /* without values */
    amg_local *place; /* of each entry in the matrix */
} border;

typedef struct {
    csr a;
    amg_local own;       /* columns */
    amg_local *position; /* a flag for each row that has a ghost, and then their scan */
    border out;
} border_args;

typedef border_args flag_border_args, list_border_args, border_entries_args;

AMG_KERNEL void flag_border_kernel(flag_border_args k, amg_team t, amg_local i) {
    amg_local ghosts = 0;
    FOR_LANES (t, e, k.a.start[i], k.a.start[i + 1]) ghosts |= k.a.column[e] >= k.own;
    ghosts = team_max(t, ghosts);
    if (!t.lane) k.position[i] = ghosts;
}

AMG_KERNEL void list_border_kernel(list_border_args k, amg_local i) {
    if (is_selected(k.position, i)) k.out.row[k.position[i]] = i;
}

/* Without room for columns, counts into the starts. */
AMG_KERNEL void border_entries_kernel(border_entries_args k, amg_team t, amg_local p) {
    const csr out = k.out.entries;
    const amg_local i = k.out.row[p], end = k.a.start[i + 1];
    amg_local next = out.column ? out.start[p] : 0;
    for (amg_local e = k.a.start[i] + t.lane; team_any(t, e < end); e += t.width) {
        const bool ghost = e < end && k.a.column[e] >= k.own;
        amg_local found;
        const amg_local position = next + team_rank(t, ghost, &found);
        if (ghost && out.column) out.column[position] = k.a.column[e];
        if (ghost && out.column) k.out.place[position] = e;
        next += found;
    }
    if (!out.column && !t.lane) out.start[p] = next;
}

typedef struct {
    csr a;
    border b;
    entry_scaling scaling;
    amg_precision stored, precision; /* of the other values, and of these */
    void *value;
} border_values_args;

/* Rounded as the other values are, so that the matrix does not depend on how it is divided. */
AMG_KERNEL void border_values_kernel(border_values_args k, amg_team t, amg_local p) {
    FOR_LANES (t, e, k.b.entries.start[p], k.b.entries.start[p + 1]) {
        const double value = scaled_entry(k.a, k.scaling, k.b.row[p], k.b.place[e]);
        store_real(k.value, k.precision, (size_t)e,
                   k.stored == FIXED16 ? (double)fixed16_of(value) * FIXED16_UNIT
                   : k.stored == FP32  ? (float)value
                                       : value);
    }
}

typedef struct {
    update u;
    border b;
    amg_precision precision;
    const void *value;
    bool differences; /* as in apply_typed.h */
} border_product_args;

/* Most of a row's square may cancel against this correction. So much of it stays, which is more than rounding
 * can take. */
#define SQUARE_MARGIN 1e-11

/* Adds the border's part to the result of an update, and to its sums. y.y then errs on the large side. */
AMG_KERNEL void border_product_kernel(border_product_args k, amg_team t, amg_local p) {
    const size_t i = (size_t)k.b.row[p];
    const double before = load_real(k.u.y, k.precision, i);
    const double own = k.differences ? load_real(k.u.x.vector, k.precision, i) : 0;
    double sum = 0;
    FOR_LANES (t, e, k.b.entries.start[p], k.b.entries.start[p + 1])
        sum += load_real(k.value, k.precision, (size_t)e) *
               (load_real(k.u.x.vector, k.precision, (size_t)k.b.entries.column[e]) - own);
    const double change = k.u.x.factor * team_sum(t, sum);
    if (t.lane) return;
    store_real(k.u.y, k.precision, i, before + change);
    if (k.u.dot[0]) t.sums[0] += change * load_real(k.u.dot[0], k.precision, i);
    if (!k.u.dot[1]) return;
    t.sums[1] += change * load_real(k.u.dot[1], k.precision, i);
    t.sums[2] += change * (2 * before + change) + SQUARE_MARGIN * before * before;
}

#endif
