/* What set-up decides by the look of the matrix. Each choice rests on sums over all ranks, so it does not
 * depend on how they divide the rows. */
#include "amg/steps.h"

/* Fields that are coarsened apart take fewer iterations than whole nodes with a constant for each field. */
mode_table modes_in_effect(device *d, const amg_settings *settings, const linear_system *system) {
    mode_table modes = system->modes;
    const int block = settings->fields ? 1 : settings->block_size;
    if (!modes.value) return block > 1 ? (mode_table){block, block} : modes;
    modes.value =
        device_duplicate(d, modes.value, (size_t)system->a.rows.rows * modes.count * sizeof *modes.value);
    return modes;
}

/* Compares v'Av / v'Dv for ones and for D^-1/2. When ones is a null vector, its quotient is rounding of
 * either sign. */
static bool scale_is_smoother(const diagonal_scaling *scaling, double rows, const double *sums) {
    const double much_smaller = 0.2;
    const double of_ones = sums[ENERGY_OF_ONES] / scaling->trace, of_scale = sums[ENERGY_OF_SCALE] / rows;
    return of_ones > 1e-10 && of_scale < much_smaller * of_ones;
}

/* Aggregates cut across jumps of the coefficient that come every few rows, while classical interpolation
 * follows them. But it would link all the neighbours of a dense row with each other. */
static bool suits_classical(const link_survey *survey, double entries) {
    return survey->sums[ROUGHNESS] > 0.04 * entries && survey->dense_entries < 1e-3 * entries;
}

void choose_method(amg_hierarchy *h, row_facts *rows, const link_survey *survey) {
    const amg_level *level = h->level;
    const int wanted = h->settings.coarsening;
    if (!rows->modes.block && scale_is_smoother(&rows->scaling, (double)level->a.space.total, survey->sums))
        rows->vector = rows->scaling.scale;
    h->ones_are_smooth = !rows->modes.block && !rows->vector && !h->settings.fields;
    h->classical = wanted == COARSENING_CLASSICAL ||
                   (wanted == COARSENING_AUTO && !rows->vector && suits_classical(survey, level->entries));
}

/* Inverting the last level should take little beside the rest of set-up. */
int coarse_rows_for(double entries) { return (int)fmin(cbrt(500 * entries), 1000); }

const coarsening *method_for(const amg_hierarchy *h, const row_facts *rows) {
    if (rows->modes.block) return &nodal_aggregation;
    return h->classical ? &classical_coarsening : &smoothed_aggregation;
}

/* In a mesh, neighbours share most of their coarse rows. In a graph without geometry they do not, and a wide
 * P fills the coarse matrix. */
static const coarsening *sparser_than(const coarsening *method) {
    if (method == &classical_coarsening) return &smoothed_aggregation;
    return method == &smoothed_aggregation ? &plain_aggregation : NULL;
}

/* A P shows that before the coarse matrix is made, whose cost grows with the square of such a graph. It has
 * up to twice the entries of A in meshes, and over five times in random graphs. */
double most_entries_in_ap(const coarsening *method, const amg_level *fine) {
    return sparser_than(method) ? 3 * fine->entries : INFINITY;
}

const coarsening *method_if_too_dense(const coarsening *method, const amg_level *fine,
                                      const amg_level *coarse) {
    return coarse->entries > 1.5 * fine->entries ? sparser_than(method) : NULL;
}
