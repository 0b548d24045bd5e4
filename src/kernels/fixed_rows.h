/* Kernels for rows that fix their unknown, as Dirichlet rows and penalties do. docs/matrices.md gives the
 * method. */
#ifndef AMG_KERNELS_FIXED_ROWS_H
#define AMG_KERNELS_FIXED_ROWS_H

#include "kernels/kernel.h"

/* A row is fixed if its links are at most this share of its diagonal. Each pass of a solve then gains as
 * much. */
#define FIXED_LINKS 1e-6

/* A row with a lower weight can swamp the norm of b. Trilinear elements have 0.44 in the corners of a cube.
 */
#define LIGHT_WEIGHT 0.4

typedef struct {
    csr a;
    double *diagonal; /* with ghosts, as is the next */
    double *pin;      /* 1 / diagonal in a fixed row, and otherwise 0 */
    double *weight;   /* takes a row's value in b to the size that it would have without a penalty */
    double *heaviest; /* of the weights */
    double sign;      /* of the other rows' diagonal */
    csr out;
} fixed_rows_args;

typedef fixed_rows_args read_diagonal_args, weigh_rows_args, free_rows_args;

AMG_KERNEL bool has_nonzero_link(csr a, amg_local i) {
    for (amg_local e = a.start[i]; e < a.start[i + 1]; e++)
        if (a.column[e] != i && a.value[e] != 0) return true;
    return false;
}

/* Sum 0 counts the rows with links and a negative diagonal. */
AMG_KERNEL void read_diagonal_kernel(read_diagonal_args k, amg_team t, amg_local i) {
    FOR_LANES (t, e, k.a.start[i], k.a.start[i + 1]) {
        if (k.a.column[e] != i) continue;
        k.diagonal[i] = k.a.value[e];
        t.sums[0] += k.a.value[e] < 0 && has_nonzero_link(k.a, i);
    }
}

/* The links must be small in the scaled matrix too, or a mere choice of units could make a row look fixed.
 * The sums count the light rows, the fixed ones, and those among them that have links. */
AMG_KERNEL void weigh_rows_kernel(weigh_rows_args k, amg_team t, amg_local i) {
    const double size = fabs(k.diagonal[i]);
    double plain = 0, scaled = 0;
    FOR_LANES (t, e, k.a.start[i], k.a.start[i + 1]) {
        const amg_local j = k.a.column[e];
        plain += j == i ? 0 : fabs(k.a.value[e]) / size;
        scaled += j == i ? 0 : fabs(k.a.value[e]) / sqrt(size) / sqrt(fabs(k.diagonal[j]));
    }
    plain = team_sum(t, plain);
    scaled = team_sum(t, scaled);
    if (t.lane) return;
    const double links = larger(plain, scaled * scaled);
    k.weight[i] = AMG_MIN(2 * links, 1);
    k.pin[i] = links <= FIXED_LINKS ? 1 / k.diagonal[i] : 0;
    raise_to(k.heaviest, k.weight[i]);
    t.sums[0] += k.weight[i] < LIGHT_WEIGHT;
    t.sums[1] += links <= FIXED_LINKS;
    t.sums[2] += links <= FIXED_LINKS && links > 0;
}

/* The matrix with a positive diagonal, and with no links to or from fixed rows. Without room for columns,
 * counts into out.start, and sum 0 counts the rows that change. */
AMG_KERNEL void free_rows_kernel(free_rows_args k, amg_local i, double *sums) {
    amg_local next = k.out.column ? k.out.start[i] : 0;
    for (amg_local e = k.a.start[i]; e < k.a.start[i + 1]; e++) {
        const amg_local j = k.a.column[e];
        if (j != i && (k.pin[i] != 0 || k.pin[j] != 0)) continue;
        if (k.out.column) k.out.column[next] = j;
        if (k.out.column) k.out.value[next] = j == i ? fabs(k.a.value[e]) : k.sign * k.a.value[e];
        next++;
    }
    if (k.out.column) return;
    k.out.start[i] = next;
    sums[0] += next != row_length(k.a, i) || k.diagonal[i] < 0;
}

typedef struct {
    const double *pin, *weight;
    double sign;
    const double *b;
    double *x, *r;
} fixed_vectors;

typedef fixed_vectors solve_fixed_args, free_residual_args, pin_fixed_args;

AMG_KERNEL void solve_fixed_kernel(solve_fixed_args k, amg_local i) {
    if (k.pin[i] != 0) k.x[i] += k.pin[i] * k.r[i];
}

/* Gives x the values that solve the fixed rows for b, if their links are left out. */
AMG_KERNEL void pin_fixed_kernel(pin_fixed_args k, amg_local i) {
    if (k.pin[i] != 0) k.x[i] = k.pin[i] * k.b[i];
}

/* Turns the given system's residual into that of the free rows. The sums are its square, and the weighted
 * squares of it and of b. */
AMG_KERNEL void free_residual_kernel(free_residual_args k, amg_local i, double *sums) {
    const double r = k.r[i] = k.pin[i] != 0 ? 0 : k.sign * k.r[i];
    sums[0] += r * r;
    sums[1] += (k.weight[i] * r) * (k.weight[i] * r);
    sums[2] += (k.weight[i] * k.b[i]) * (k.weight[i] * k.b[i]);
}

#endif
