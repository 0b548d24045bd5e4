/* Builds the hierarchy, level by level. */
#include "amg/steps.h"
#include "matrix/fields.h"

static const double LEAST_SHRINKAGE = 0.2;

/* A vector needs room for the ghosts of its level's A, and of the P that reads it. */
static void allocate_vectors(device *d, amg_hierarchy *h, int index) {
    amg_level *level = &h->level[index];
    amg_local ghosts = AMG_MAX(level->a.space.ghosts, index ? level[-1].p.space.ghosts : 0);
    size_t bytes = (size_t)(level->a.rows.rows + ghosts) * precision_bytes(h->settings.precision);
    level->b = device_alloc(d, bytes);
    level->x[0] = device_alloc(d, bytes);
    if (level->direct) return;
    level->x[1] = device_alloc(d, bytes);
    level->residual = device_alloc(d, bytes);
}

/* Makes P and the matrix of the newest level. */
static void make_matrices(comm *c, amg_hierarchy *h, const coarsening *method, coarsening_task *t) {
    amg_level *coarse = &h->level[h->count - 1], *level = coarse - 1;
    level->coarsening = method->name;
    device_operation(c->device, OP_PROLONGATOR);
    multiply_through(c, level, coarse, t, method->interpolate(c, t, &coarse->owners),
                     most_entries_in_ap(method, level));
}

static void drop_matrices(device *d, amg_hierarchy *h) {
    amg_level *coarse = &h->level[h->count - 1], *level = coarse - 1;
    matrix_free(d, &level->p);
    csr_free(d, &level->r);
    replay_free(d, &level->kept.ap);
    replay_free(d, &level->kept.rap);
    level->p_entries = 0;
    matrix_free(d, &coarse->a);
}

/* Takes over the task's division by roots. */
static void add_level(comm *c, amg_hierarchy *h, const coarsening *method, coarsening_task *t) {
    amg_level *coarse = &h->level[h->count++];
    coarse->owners = t->g.roots;
    t->g.roots = (partition){0};
    for (int rank = 0; t->rows->modes.block && rank <= coarse->owners.ranks; rank++)
        coarse->owners.first[rank] *= t->rows->modes.count;
    merge_ranks(&coarse->owners, &h->settings);
    make_matrices(c, h, method, t);
}

static void task_free(device *d, coarsening_task *t) {
    roots_free(d, &t->g);
    graded_links_free(d, &t->links);
    DEVICE_FREE(d, t->rest);
    DEVICE_FREE(d, t->largest_pull);
    DEVICE_FREE(d, t->coarse_modes.value);
}

static bool shrinks_enough(const coarsening_task *t) {
    const double kept = (double)partition_total(&t->g.roots) * AMG_MAX(t->rows->modes.count, 1) /
                        (double)t->level->a.space.total;
    return kept > 0 && kept <= 1 - LEAST_SHRINKAGE;
}

static void prepare(comm *c, const amg_hierarchy *h, const coarsening *method, coarsening_task *t) {
    t->theta = h->settings.strength;
    device_operation(c->device, OP_STRENGTH);
    if (method->prepare) method->prepare(c, t);
}

static void keep_roots(amg_level *level, coarsening_task *t) {
    level->kept.root_position = t->g.root_position;
    level->kept.first_root = t->g.first_root;
    level->kept.block = AMG_MAX(t->rows->modes.block, 1);
    level->kept.coarse_block = AMG_MAX(t->rows->modes.count, 1);
    t->g.root_position = NULL;
}

/* Makes the next level and returns the facts of its rows, unless this one is the last. The task is prepared.
 */
static row_facts coarsen(comm *c, amg_hierarchy *h, const coarsening *method, coarsening_task *t) {
    device *d = c->device;
    amg_level *level = &h->level[h->count - 1], *coarse = level + 1;
    device_operation(d, OP_AGGREGATE);
    method->choose_roots(c, t);
    if (!shrinks_enough(t) || h->count == AMG_MAX_LEVELS) return (row_facts){0};
    add_level(c, h, method, t);

    const coarsening *sparser = method_if_too_dense(method, level, coarse);
    if (sparser && !c->failed) {
        drop_matrices(d, h);
        if (sparser->choose_roots != method->choose_roots) {
            partition_free(&h->level[--h->count].owners);
            task_free(d, t);
            prepare(c, h, sparser, t);
            comm_agree(c);
            return coarsen(c, h, sparser, t);
        }
        make_matrices(c, h, sparser, t);
    }
    coarse->replicated = level->replicated || is_worth_replicating(c, coarse, &h->settings);
    row_facts coarse_rows = finish_coarse_level(c, level, coarse, t);
    if (t->keeps) keep_roots(level, t);

    device_operation(d, OP_FORMAT);
    const storage_format format = h->settings.format;
    level->p_layout = layout_create(d, &level->p, format);
    level->r_layout = layout_create_transposed(d, &level->p, level->r, level->a.rows.rows, format);
    store_transfers(d, &h->settings, level, t->rows->scaling.scale, coarse_rows.scale_for_p);
    DEVICE_FREE(d, coarse_rows.scale_for_p);
    return coarse_rows;
}

static row_facts build_level(comm *c, amg_hierarchy *h, int index, row_facts *rows,
                             const layout *fine_layout) {
    device *d = c->device;
    const amg_settings *settings = &h->settings;
    amg_level *level = &h->level[index];
    const double *scale = rows->scaling.scale;
    /* Level 0 is spread as the caller spread it, so it is never the one solved directly. */
    level->direct = index > 0 && level->a.space.total <= settings->coarse_rows;
    device_scope(d, index, level->direct ? OP_FACTOR : OP_FORMAT);
    allocate_vectors(d, h, index);
    if (level->direct) {
        invert_level(d, h, level, scale);
        return (row_facts){0};
    }
    device_operation(d, OP_STRENGTH);
    amg_local *field = settings->fields && !rows->modes.block
                           ? fields_of_rows(c, &level->a, rows->key, settings->fields)
                           : NULL;
    link_survey survey = survey_links(c, &level->a, scale, field, level->entries, index == 0);
    /* Below level 0, ones already stand for the vector chosen there. */
    if (index == 0) choose_method(h, rows, &survey);
    const coarsening *method = method_for(h, rows);
    coarsening_task task = {level, rows, &survey, .keeps = settings->expects_updates};
    prepare(c, h, method, &task);

    device_operation(d, OP_FORMAT);
    if (index) level->a_layout = layout_create(d, &level->a, settings->format);
    const layout *a_layout = index ? &level->a_layout : fine_layout;
    rows->order = a_layout->order.map;
    store_level(d, h, level, a_layout, rows);

    device_operation(d, OP_SPECTRUM);
    level->gershgorin = comm_max(c, survey.gershgorin); /* which is the agreement that both next steps need */
    level->lambda = estimate_lambda(c, level, rows, settings->lanczos_steps);
    task.is_stretched = amg_is_stretched(h);
    const row_facts coarse_rows = coarsen(c, h, method, &task);
    task_free(d, &task);
    survey_free(d, &survey);
    return coarse_rows;
}

/* Ranks of different kinds could round differently on replicated levels, and then lose step. */
static amgscale_status agree_on_levels(comm *c, int count) {
    double all = count;
    comm_sum(c, &all, 1);
    if (c->failed || all == (double)count * c->size) return c->device->fault.status;
    fault_set(&c->device->fault, AMGSCALE_MACHINE,
              "the ranks made different levels from one matrix; use processors of one kind, or change "
              "--coarse-rows");
    return comm_agree(c);
}

/* Frees what only set-up needed of a matrix. */
static void trim(device *d, csr *rows, const layout *l) {
    DEVICE_FREE(d, rows->value);
    if (!layout_needs_rows(l)) csr_free(d, rows);
}

static void trim_matrix(device *d, amg_hierarchy *h, int index) {
    amg_level *level = &h->level[index];
    DEVICE_FREE(d, level->kept.scale);
    if (index) DEVICE_FREE(d, level->a.rows.value);
    if (index && !h->settings.expects_updates) trim(d, &level->a.rows, &level->a_layout);
}

static void trim_transfers(device *d, const amg_hierarchy *h, amg_level *level) {
    if (h->settings.expects_updates) return;
    trim(d, &level->p.rows, &level->p_layout);
    trim(d, &level->r, &level->r_layout);
}

static void keep_row_facts(amg_level *level, row_facts *rows) {
    level->kept.key = rows->key;
    rows->key = NULL;
    if (!rows->vector) return;
    level->kept.vector = rows->scaling.scale; /* which is the only vector other than ones */
    rows->scaling.scale = NULL;
}

static void row_facts_free(device *d, row_facts *rows) {
    device_free(d, rows->key);
    device_free(d, rows->scaling.scale);
    device_free(d, rows->modes.value);
}

void amg_setup(comm *c, amg_hierarchy *h, const amg_settings *settings, const linear_system *system,
               const layout *fine_layout, diagonal_scaling scaling) {
    device *d = c->device;
    const column_space *space = &system->a.space;
    h->settings = *settings;
    h->floating_rounding = system->floating.rounding;
    h->count = 1;
    h->level[0] = (amg_level){.owners = system->owners, .a = system->a};
    row_facts rows = {DEVICE_NEW(d, amg_key, space->own + space->ghosts), scaling};
    device_copy(d, rows.key, system->key, (size_t)space->own * sizeof *rows.key);

    rows.modes = modes_in_effect(d, settings, system);
    h->level[0].entries = system->a.rows.entries;
    comm_sum(c, &h->level[0].entries, 1);
    if (!settings->coarse_rows) h->settings.coarse_rows = coarse_rows_for(h->level[0].entries);

    const bool doubts_storage =
        rows.modes.block && settings->precision == FP32 && settings->format != FORMAT_LIBRARY;
    comm alone = comm_alone(d);
    for (int index = 0; index < h->count; index++) {
        amg_level *level = &h->level[index];
        row_facts next = build_level(level->replicated ? &alone : c, h, index, &rows, fine_layout);
        if (settings->expects_updates) keep_row_facts(level, &rows);
        if (doubts_storage) {
            level->kept.scale = rows.scaling.scale;
            rows.scaling.scale = NULL;
        }
        row_facts_free(d, &rows);
        rows = next;
        if (agree_on_levels(c, h->count)) break;
        const matrix p = own_part_of_p(level);
        if (settings->level_done)
            settings->level_done(settings->context,
                                 &(level_view){index, &level->a, index + 1 < h->count ? &p : NULL,
                                               index ? NULL : system->key, level->replicated});
        trim_transfers(d, h, level);
        if (!doubts_storage) trim_matrix(d, h, index);
    }
    row_facts_free(d, &rows);
    if (!doubts_storage || c->failed) return;
    settle_storage(c, h, system->key);
    for (int index = 0; index < h->count; index++) trim_matrix(d, h, index);
}

static void kept_facts_free(device *d, kept_facts *kept) {
    device_free(d, kept->key);
    device_free(d, kept->vector);
    device_free(d, kept->scale);
    device_free(d, kept->root_position);
    matrix_free(d, &kept->divided_p);
    csr_free(d, &kept->divided_r);
    replay_free(d, &kept->ap);
    replay_free(d, &kept->rap);
}

void amg_free(device *d, amg_hierarchy *h) {
    for (amg_level *level = h->level; level < h->level + h->count; level++) {
        operator_free(d, &level->a_op);
        operator_free(d, &level->p_op);
        operator_free(d, &level->r_op);
        layout_free(d, &level->a_layout);
        layout_free(d, &level->p_layout);
        layout_free(d, &level->r_layout);
        if (level > h->level) {
            matrix_free(d, &level->a);
            partition_free(&level->owners);
        }
        matrix_free(d, &level->p);
        csr_free(d, &level->r);
        kept_facts_free(d, &level->kept);
        device_free(d, level->inverse);
        device_free(d, level->residual);
        device_free(d, level->b);
        device_free(d, level->x[0]);
        device_free(d, level->x[1]);
    }
    memset(h, 0, sizeof *h);
}
