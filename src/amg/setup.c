/* Builds the hierarchy, level by level. */
#include "amg/steps.h"
#include "kernels/scaling.h"

static const double LEAST_SHRINKAGE = 0.2;

static amg_global count_entries(comm *c, csr a) {
    double entries = a.entries;
    comm_sum(c, &entries, 1);
    return (amg_global)entries;
}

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

/* With S = D^-1/2 on each level, the scaled levels are linked by S_fine^-1 P S_coarse. */
static void store_transfers(comm *c, const amg_settings *settings, amg_level *level, const double *fine_scale,
                            const double *coarse_scale) {
    device *d = c->device;
    const matrix *p = &level->p;
    double *left = DEVICE_NEW(d, double, p->rows.rows),
           *right = DEVICE_NEW(d, double, p->space.own + p->space.ghosts);
    comm_agree(c);
    LAUNCH(d, convert, each(p->rows.rows), fine_scale, 1, true, FP64, left);
    device_copy(d, right, coarse_scale, (size_t)p->space.own * sizeof *right);
    halo_fill(c, &p->halo, right, sizeof *right);

    level->p_layout = layout_create(d, p, settings->format);
    level->p_op = operator_create(d, &level->p_layout, (entry_scaling){left, right}, settings->precision);
    /* Neighbouring rows of R read different parts of the vector, so slices would scatter every load. */
    storage_format r_format = settings->format == FORMAT_SLICES ? FORMAT_ROWS : settings->format;
    level->r_layout = layout_create_transposed(d, p, level->r, r_format);
    level->r_op = operator_create(d, &level->r_layout, (entry_scaling){right, left}, settings->precision);
    device_free(d, left), device_free(d, right);
}

/* Makes the next level and returns the facts of its rows, unless this one is the last. */
static row_facts coarsen(comm *c, amg_hierarchy *h, int index, const row_facts *rows, strength_graph strong) {
    device *d = c->device;
    amg_level *level = &h->level[index];

    device_operation(d, OP_AGGREGATE);
    aggregates g = find_aggregates(c, &level->a, strong.links, rows->key);
    csr_free(d, &strong.links);

    row_facts coarse_rows = {0};
    double kept = (double)partition_total(&g.roots) / (double)level->a.space.total;
    if (kept > 0 && kept <= 1 - LEAST_SHRINKAGE && h->count < AMG_MAX_LEVELS) {
        amg_level *coarse = &h->level[h->count++];
        coarse->owners = g.roots, g.roots = (partition){0};
        merge_ranks(&coarse->owners, &h->settings);
        const double *vector = strong.scale_is_smoother ? rows->scaling.scale : NULL;
        device_operation(d, OP_PROLONGATOR);
        build_prolongator(c, level, rows, &g, vector, &coarse->owners);
        coarse_rows = build_coarse_level(c, level, coarse, rows, &g, vector);
        device_operation(d, OP_FORMAT);
        store_transfers(c, &h->settings, level, rows->scaling.scale, coarse_rows.scaling.scale);
    }
    aggregates_free(d, &g);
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
    level->nonzeros = count_entries(c, level->a.rows);
    allocate_vectors(d, h, index);
    if (level->direct) {
        invert_level(d, level, scale);
        return (row_facts){0};
    }
    device_operation(d, OP_STRENGTH);
    strength_graph strong = find_strong_links(c, level, &rows->scaling, index);
    level->gershgorin = strong.gershgorin;
    device_operation(d, OP_FORMAT);
    if (index) level->a_layout = layout_create(d, &level->a, settings->format);
    const layout *a_layout = index ? &level->a_layout : fine_layout;
    rows->order = layout_row_order(d, a_layout);
    level->a_op = operator_create_unit(d, a_layout, scale, strong.scale_is_smoother, settings->precision);
    device_operation(d, OP_SPECTRUM);
    level->lambda = estimate_lambda(c, level, rows, settings->lanczos_steps);
    return coarsen(c, h, index, rows, strong);
}

/* Frees what only set-up needed of a matrix. */
static void trim(device *d, csr *rows, const layout *l) {
    DEVICE_FREE(d, rows->value);
    if (!layout_needs_rows(l)) csr_free(d, rows);
}

static void row_facts_free(device *d, row_facts *rows) {
    device_free(d, rows->key);
    device_free(d, rows->order);
    device_free(d, rows->scaling.scale);
}

void amg_setup(comm *c, amg_hierarchy *h, const amg_settings *settings, const linear_system *system,
               const layout *fine_layout, diagonal_scaling scaling) {
    device *d = c->device;
    const column_space *space = &system->a.space;
    h->settings = *settings;
    h->count = 1;
    h->level[0] = (amg_level){.owners = system->owners, .a = system->a};
    row_facts rows = {DEVICE_NEW(d, amg_key, space->own + space->ghosts), scaling};
    device_copy(d, rows.key, system->key, (size_t)space->own * sizeof *rows.key);

    for (int index = 0; index < h->count; index++) {
        amg_level *level = &h->level[index];
        row_facts next = build_level(c, h, index, &rows, fine_layout);
        row_facts_free(d, &rows);
        rows = next;
        if (comm_agree(c)) break;
        if (settings->level_done)
            settings->level_done(settings->context,
                                 &(level_view){index, &level->a, index + 1 < h->count ? &level->p : NULL});
        if (index) trim(d, &level->a.rows, &level->a_layout);
        trim(d, &level->p.rows, &level->p_layout);
        trim(d, &level->r, &level->r_layout);
    }
    row_facts_free(d, &rows);
}

void amg_free(device *d, amg_hierarchy *h) {
    for (amg_level *level = h->level; level < h->level + h->count; level++) {
        operator_free(d, &level->a_op), operator_free(d, &level->p_op), operator_free(d, &level->r_op);
        layout_free(d, &level->a_layout), layout_free(d, &level->p_layout), layout_free(d, &level->r_layout);
        if (level > h->level) matrix_free(d, &level->a), partition_free(&level->owners);
        matrix_free(d, &level->p);
        csr_free(d, &level->r);
        device_free(d, level->inverse), device_free(d, level->residual);
        device_free(d, level->b), device_free(d, level->x[0]), device_free(d, level->x[1]);
    }
    memset(h, 0, sizeof *h);
}
