/* Smoothed aggregation for systems (Vanek, Mandel and Brezina 1996). Aggregates are made of whole nodes. T
 * holds the modes, cut into aggregates and made orthonormal on each, so an aggregate becomes a node with a
 * row for each mode. */
#include "amg/steps.h"
#include "matrix/product.h"

static const double THETA = 0.1003;

/* Sums the squares of each block, first along its rows and then down its columns. */
static matrix matrix_of_nodes(comm *c, const coarsening_task *t, const partition *owners, amg_key *node_key) {
    device *d = c->device;
    const matrix *a = &t->level->a;
    const amg_local rows = a->rows.rows, columns = rows + a->space.ghosts;
    node_args k = {a->rows,
                   a->space,
                   t->rows->scaling.scale,
                   t->rows->modes.block,
                   DEVICE_NEW(d, double, a->rows.entries),
                   DEVICE_NEW(d, amg_global, columns),
                   csr_begin(d, rows / t->rows->modes.block),
                   t->rows->key,
                   node_key};
    k.members.entries = rows;
    k.members.column = DEVICE_NEW(d, amg_local, rows);
    LAUNCH_WITH(d, square_entries, csr_teams(d, a->rows), &k);
    LAUNCH_WITH(d, find_nodes, each(rows), &k);
    LAUNCH_WITH(d, list_members, each(rows + 1), &k);

    /* Only its owner knows a ghost's node, since that rank may have reordered its rows. */
    comm_agree(c);
    exchange_indices(c, halo_filling(&a->halo, k.node, sizeof *k.node));

    csr squares = a->rows;
    squares.value = k.squares;
    matrix to_nodes = one_entry_a_row(c, columns, k.node, NULL, owners);
    matrix along = matrix_multiply_widened(d, squares, &to_nodes, (product_options){.order = t->rows->order});
    device_free(d, k.squares);
    device_free(d, k.node);
    matrix_free(d, &to_nodes);
    matrix nodes = matrix_multiply_widened(d, k.members, &along, (product_options){0});
    csr_free(d, &k.members);
    matrix_free(d, &along);
    matrix_tighten(d, &nodes);
    k.a = nodes.rows;
    LAUNCH_WITH(d, root_entries, csr_teams(d, nodes.rows), &k);
    matrix_connect(c, &nodes, owners);
    return nodes;
}

static void choose_roots(comm *c, coarsening_task *t) {
    device *d = c->device;
    const matrix *a = &t->level->a;
    const int block = t->rows->modes.block;
    partition owners = partition_create(c, a->rows.rows / block);
    amg_key *key = DEVICE_NEW(d, amg_key, a->rows.rows + a->space.ghosts);
    matrix nodes = matrix_of_nodes(c, t, &owners, key);
    partition_free(&owners);

    double entries = nodes.rows.entries;
    comm_sum(c, &entries, 1);
    const diagonal_scaling scaling = matrix_scaling(c, &nodes);
    link_survey survey = survey_links(c, &nodes, scaling.scale, NULL, entries, false);
    graded_links links = grade_links(d, &nodes, &survey, NULL, t->theta > 0 ? t->theta : THETA, false);
    t->g = roots_begin(d, &nodes);
    comm_agree(c);
    find_aggregates(c, &nodes, links.strong, key, &t->g);
    graded_links_free(d, &links);
    survey_free(d, &survey);
    device_free(d, scaling.scale);
    device_free(d, key);
    matrix_free(d, &nodes);
}

static matrix cut_modes(comm *c, const coarsening_task *t, const partition *owners) {
    device *d = c->device;
    const amg_local rows = t->level->a.rows.rows;
    cut_modes_args k = {t->rows->modes, t->g.of_row, t->g.root_position, space_of(owners, c->rank),
                        csr_begin(d, rows)};
    if (c->size > 1) {
        k.space.ghosts = rows / k.modes.block * k.modes.count;
        k.space.ghost = DEVICE_ZEROS(d, amg_global, k.space.ghosts);
    }
    LAUNCH_WITH(d, cut_modes, each(rows), &k);
    csr_make_room(d, &k.t, true);
    LAUNCH_WITH(d, cut_modes, each(rows), &k);
    matrix cut = {.rows = k.t, .space = k.space};
    matrix_connect(c, &cut, owners);
    if (c->size > 1) matrix_connect_back(d, &cut);
    return cut;
}

/* An aggregate can span ranks. So its QR factors come from its Gram matrix, which a product sums over them.
 */
static matrix orthonormal_modes(comm *c, coarsening_task *t, const partition *owners) {
    device *d = c->device;
    const int count = t->rows->modes.count;
    matrix cut = cut_modes(c, t, owners), copy = matrix_copy(d, &cut);
    csr transpose = csr_transpose(d, cut.rows, cut.space.own + cut.space.ghosts);
    matrix gram = matrix_multiply_transposed(c, &cut, transpose, &copy, NULL);
    csr_free(d, &transpose);

    const amg_local coarse_rows = cut.space.own;
    t->coarse_modes = (mode_table){count, count, DEVICE_NEW(d, double, (size_t)coarse_rows *count)};
    factor_modes_args k = {gram.rows, t->coarse_modes, csr_begin(d, coarse_rows)};
    LAUNCH_WITH(d, factor_modes, each(coarse_rows / count), &k);
    csr_make_room(d, &k.inverse, true);
    LAUNCH_WITH(d, factor_modes, each(coarse_rows / count), &k);
    matrix_free(d, &gram);

    matrix inverse = {.rows = k.inverse, .space = space_of(owners, c->rank)};
    matrix tentative = matrix_multiply(c, &cut, &inverse, (product_options){.sorted = true});
    matrix_free(d, &inverse);
    matrix_free(d, &cut);
    matrix_tighten(d, &tentative);
    return tentative;
}

static matrix interpolate(comm *c, coarsening_task *t, const partition *owners) {
    device *d = c->device;
    const matrix *a = &t->level->a;
    matrix tentative = orthonormal_modes(c, t, owners);
    matrix_widen(c, &tentative, &a->halo);
    const product_options how = {.sorted = true, .wanted = tentative.rows.start, .order = t->rows->order};
    matrix p = matrix_multiply_widened(d, a->rows, &tentative, how);
    matrix_tighten(d, &p);
    LAUNCH(d, smooth_modes, csr_teams(d, p.rows), tentative.rows, p.rows, t->rows->scaling.scale,
           4 / (3 * t->level->lambda));
    ledger_work(&d->ledger, 4 * (int64_t)p.rows.entries, 2 * csr_bytes(p.rows));
    matrix_free(d, &tentative);
    return p;
}

const coarsening nodal_aggregation = {"nodal aggregation", NULL, choose_roots, interpolate};
