/* Kernels that measure the links of a matrix, and pick the strong ones for aggregation. */
#ifndef AMG_KERNELS_STRENGTH_H
#define AMG_KERNELS_STRENGTH_H

#include "kernels/indexing.h"

/* Each row's scale, with a minus if the row is dense. Sum 0 counts the entries of such rows. */
typedef struct {
    csr a;
    const double *scale;
    double dense_length;
    double *weight;
} link_weights_args;

AMG_KERNEL void link_weights_kernel(link_weights_args k, amg_local i, double *sums) {
    const bool is_dense = row_length(k.a, i) > k.dense_length;
    k.weight[i] = is_dense ? -k.scale[i] : k.scale[i];
    sums[0] += is_dense ? row_length(k.a, i) : 0;
}

/* The bits of an entry's grade. A kept entry takes part in smoothing P. Any other goes onto the diagonal
 * there. */
enum { LINK_KEPT = 1, LINK_STRONG = 2 };

typedef struct {
    csr a;
    const double *weight;
    const amg_local *field; /* optional: links count only within one */
    double *largest;        /* each row's largest link; if it has none, minus its largest hub_share() */
    double *gershgorin;

    const double *vector; /* the smoothest; ones if it is absent */
    double theta;
    uint8_t *grade; /* of each entry */
    csr strong, filtered;
    double *diagonal; /* of the filtered matrix */
} strength_args;

typedef strength_args survey_rows_args, grade_links_args, strong_links_args;

AMG_KERNEL bool same_field(const amg_local *field, amg_local i, amg_local j) {
    return !field || field[i] == field[j];
}

/* A smooth error varies little only along negative entries. So the size is not positive for the others, for
 * the diagonal, or if either row is dense. */
AMG_KERNEL double link_size(strength_args k, amg_local i, amg_local e) {
    const amg_local j = k.a.column[e];
    const double size = -k.a.value[e] * (larger(k.weight[i], 0) * larger(k.weight[j], 0));
    return j == i || !same_field(k.field, i, j) ? 0 : size;
}

/* Of a link between a dense row and another: its share of the other's diagonal. It is 0 for all other
 * entries. */
AMG_KERNEL double hub_share(strength_args k, amg_local i, amg_local e) {
    const amg_local j = k.a.column[e];
    const double own = k.weight[i], other = k.weight[j], sparse = larger(own, other);
    return (own < 0) != (other < 0) && same_field(k.field, i, j) ? -k.a.value[e] * sparse * sparse : 0;
}

/* For one lane. */
AMG_KERNEL double largest_hub_share(strength_args k, amg_local i) {
    double largest = 0;
    for (amg_local e = k.a.start[i]; e < k.a.start[i + 1]; e++) largest = larger(hub_share(k, i, e), largest);
    return largest;
}

/* The sums of a survey. The first two are v'Av for v = 1 and for v = D^-1/2. The last counts the entries
 * that cross an awkward jump. */
enum { ENERGY_OF_ONES, ENERGY_OF_SCALE, ROUGHNESS };

/* The diagonals differ about 10 to 1,000 times. Across a larger jump, the link is clearly weak. */
AMG_KERNEL bool is_awkward_jump(double larger_scale, double scale) {
    return (larger_scale > 3.1 * scale) & (larger_scale < 31 * scale);
}

/* Also finds each row's largest link, and Gershgorin's bound on the scaled matrix. */
AMG_KERNEL void survey_rows_kernel(survey_rows_args k, amg_team t, amg_local i) {
    const double scale = fabs(k.weight[i]);
    double largest = 0, radius = 0, plain_sum = 0, scaled_sum = 0, jumps = 0;
    FOR_LANES (t, e, k.a.start[i], k.a.start[i + 1]) {
        const double other = fabs(k.weight[k.a.column[e]]), scaled = k.a.value[e] * (scale * other);
        largest = larger(link_size(k, i, e), largest);
        radius += fabs(scaled);
        plain_sum += k.a.value[e];
        scaled_sum += scaled;
        jumps += (int)is_awkward_jump(other, scale) | (int)is_awkward_jump(scale, other);
    }
    t.sums[ENERGY_OF_ONES] += plain_sum;
    t.sums[ENERGY_OF_SCALE] += scaled_sum;
    t.sums[ROUGHNESS] += jumps;
    largest = double_of(team_max64(t, bits_of(largest)));
    radius = team_sum(t, radius);
    if (t.lane) return;
    k.largest[i] = largest > 0 || k.weight[i] < 0 ? largest : -largest_hub_share(k, i);
    raise_to(k.gershgorin, radius);
}

/* A row whose links are all this small is as good as an identity row. A penalty on its diagonal makes one. */
#define LEAST_LINK 1e-12

AMG_KERNEL double vector_at(const double *vector, amg_local i) { return vector ? vector[i] : 1; }

#define HUB_SHARE 0.2003 /* of the other row's diagonal */

/* A dense row is tied only to the rows for which it matters, or one aggregate could swallow them all. But P
 * cannot reproduce a constant if it leaves a row out. So a dense row matters to a row that has no other
 * links, and is tied to itself, which can make it an aggregate alone. */
AMG_KERNEL bool is_strong_at_hub(strength_args k, amg_local i, amg_local e) {
    const amg_local j = k.a.column[e];
    if (k.weight[i] >= 0 && k.weight[j] >= 0) return false;
    const double share = hub_share(k, i, e), largest = -k.largest[k.weight[i] < 0 ? j : i];
    return j == i || share >= HUB_SHARE || (largest > LEAST_LINK && share >= k.theta * largest);
}

/* A dense row would fill the coarse matrix if its row of P were smoothed. So it keeps only a zero diagonal.
 * Counts each row's strong links into strong.start, and its kept entries into filtered.start. Lumping leaves
 * the product with the vector as it was. */
AMG_KERNEL void grade_links_kernel(grade_links_args k, amg_team t, amg_local i) {
    const double largest = k.largest[i];
    const bool is_dense = k.weight[i] < 0;
    uint8_t *__restrict__ grade = k.grade;
    amg_local strong = 0, kept = 0;
    double diagonal = 0;
    FOR_LANES (t, e, k.a.start[i], k.a.start[i + 1]) {
        const amg_local j = k.a.column[e];
        const double size = link_size(k, i, e), least = k.theta * AMG_MIN(largest, k.largest[j]);
        const bool is_strong = ((size > LEAST_LINK) & (size >= least)) | is_strong_at_hub(k, i, e);
        const bool is_zero =
            same_field(k.field, i, j) && fabs(k.a.value[e] * (k.weight[i] * k.weight[j])) <= LEAST_LINK;
        const bool is_kept = (j == i) | ((is_zero | is_strong) & !is_dense);
        grade[e] = (uint8_t)(is_kept * LINK_KEPT | is_strong * LINK_STRONG);
        strong += is_strong;
        kept += is_kept;
        diagonal +=
            (j == i || (!is_kept && same_field(k.field, i, j))) ? k.a.value[e] * vector_at(k.vector, j) : 0;
    }
    strong = team_count(t, strong);
    kept = team_count(t, kept);
    diagonal = team_sum(t, diagonal);
    if (t.lane) return;
    k.strong.start[i] = strong;
    k.filtered.start[i] = kept;
    k.diagonal[i] = is_dense ? 0 : k.vector && k.vector[i] != 0 ? diagonal / k.vector[i] : diagonal;
}

/* Fills in the strong links and, if it has room, the filtered matrix. */
AMG_KERNEL void strong_links_kernel(strong_links_args k, amg_team t, amg_local i) {
    const amg_local end = k.a.start[i + 1];
    amg_local next_strong = k.strong.start[i], next_kept = k.filtered.start[i], found;
    for (amg_local e = k.a.start[i] + t.lane; team_any(t, e < end); e += t.width) {
        const int grade = e < end ? k.grade[e] : 0;
        const amg_local j = grade ? k.a.column[e] : 0;
        amg_local position = next_strong + team_rank(t, grade & LINK_STRONG, &found);
        if (grade & LINK_STRONG) k.strong.column[position] = j;
        next_strong += found;
        if (!k.filtered.column) continue;
        position = next_kept + team_rank(t, grade & LINK_KEPT, &found);
        next_kept += found;
        if (!(grade & LINK_KEPT)) continue;
        k.filtered.column[position] = j;
        k.filtered.value[position] = j == i ? k.diagonal[i] : k.a.value[e];
    }
}

#endif
