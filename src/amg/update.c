/* New values in an old hierarchy (Demidov 2021). Each P stays as it is, and all that follows from it is
 * computed again: the coarse matrices, the scalings, the smoothers' eigenvalues and the inverse. */
#include "amg/steps.h"

static void renew_smoother(comm *c, amg_hierarchy *h, amg_level *level, const layout *a_layout,
                           const row_facts *rows) {
    device *d = c->device;
    store_level(d, h, level, a_layout, rows);
    device_operation(d, OP_SPECTRUM);
    comm_agree(c);
    if (h->cautious) {
        link_survey survey = survey_links(c, &level->a, rows->scaling.scale, NULL, level->entries, false);
        level->gershgorin = comm_max(c, survey.gershgorin);
        survey_free(d, &survey);
    }
    level->lambda = estimate_lambda(c, level, rows, h->settings.lanczos_steps);
}

/* Returns the scale of the next level, if there is one. */
static double *update_level(comm *c, amg_hierarchy *h, int index, double *scale, const layout *fine_layout) {
    device *d = c->device;
    amg_level *level = &h->level[index];
    device_scope(d, index, level->direct ? OP_FACTOR : OP_FORMAT);
    if (level->direct) {
        DEVICE_FREE(d, level->inverse);
        invert_level(d, h, level, scale);
        return NULL;
    }
    if (index) level->a_layout.rows = level->a.rows;
    const layout *a_layout = index ? &level->a_layout : fine_layout;
    const row_facts rows = {.key = level->kept.key,
                            .scaling = {scale},
                            .vector = level->kept.vector,
                            .order = a_layout->order.map};
    renew_smoother(c, h, level, a_layout, &rows);
    if (index + 1 == h->count) return NULL;

    device_operation(d, OP_GALERKIN);
    operator_free(d, &level->p_op);
    operator_free(d, &level->r_op);
    const row_facts coarse_rows = renew_coarse_level(c, level, level + 1, &rows);
    device_operation(d, OP_FORMAT);
    store_transfers(d, &h->settings, level, scale, coarse_rows.scale_for_p);
    device_free(d, coarse_rows.scale_for_p);
    return coarse_rows.scaling.scale;
}

void amg_update(comm *c, amg_hierarchy *h, const linear_system *system, const layout *fine_layout,
                diagonal_scaling scaling) {
    device *d = c->device;
    comm alone = comm_alone(d);
    double *scale = scaling.scale;
    h->level[0].a = system->a;
    h->floating_rounding = system->floating.rounding;
    for (int index = 0; index < h->count && !c->failed; index++) {
        amg_level *level = &h->level[index];
        double *next = update_level(level->replicated ? &alone : c, h, index, scale, fine_layout);
        device_free(d, scale);
        scale = next;
        if (index) DEVICE_FREE(d, level->a.rows.value);
        comm_agree(c);
    }
    device_free(d, scale);
}
