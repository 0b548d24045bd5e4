/* Kernels that measure a matrix through its diagonal. */
#ifndef AMG_KERNELS_SCALING_H
#define AMG_KERNELS_SCALING_H

#include "kernels/reals.h"

/* scale = D^-1/2, or 0 where the diagonal does not exceed `floor` (zero if absent).
 * Sum 0 counts those rows, sum 1 adds up the scales and sum 2 the diagonal. */
typedef struct {
    csr a;
    const double *floor;
    double *scale;
} diagonal_scale_args;

AMG_KERNEL void diagonal_scale_kernel(diagonal_scale_args k, amg_team t, amg_local i) {
    double diagonal = 0;
    FOR_LANES (t, e, k.a.start[i], k.a.start[i + 1])
        if (k.a.column[e] == i) diagonal = k.a.value[e];
    diagonal = team_sum(t, diagonal);
    if (t.lane) return;
    bool positive = diagonal > (k.floor ? k.floor[i] : 0) && diagonal < INFINITY;
    k.scale[i] = positive ? 1 / sqrt(diagonal) : 0;
    t.sums[0] += !positive;
    t.sums[1] += k.scale[i];
    t.sums[2] += diagonal;
}

/* to = factor from, or factor / from with zero left as it is. */
typedef struct {
    const double *from;
    double factor;
    bool invert;
    amg_precision precision;
    void *to;
} convert_args;

AMG_KERNEL void convert_kernel(convert_args k, amg_local i) {
    double value = k.from[i];
    store_real(k.to, k.precision, (size_t)i, k.invert && value != 0 ? k.factor / value : k.factor * value);
}

/* A start vector that does not depend on the partition. Sum 0 is its squared norm. */
typedef struct {
    const amg_key *key;
    const double *scale;
    amg_precision precision;
    void *vector;
} hashed_vector_args;

AMG_KERNEL void hashed_vector_kernel(hashed_vector_args k, amg_local i, double *sums) {
    double value = k.scale[i] > 0 ? (float)(hash_fraction(k.key[i]) - 0.5) : 0;
    store_real(k.vector, k.precision, (size_t)i, value);
    sums[0] += value * value;
}

#endif
