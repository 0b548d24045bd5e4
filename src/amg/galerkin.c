/* The coarse matrix R (A P), by the Galerkin condition (Ruge and Stuben 1987), and what its rows inherit from
 * their roots. */
#include "amg/steps.h"
#include "matrix/product.h"

static matrix times_p(device *d, csr a, const matrix *p, const amg_local *order, replay *again) {
    return matrix_multiply_widened(
        d, a, p, (product_options){.wanted = p->rows.start, .order = order, .again = again});
}

/* A replay relies on the order within the rows of A P, which only a replay of that product keeps. */
static replay *replay_of_rap(kept_facts *kept) { return kept->ap.is_refused ? NULL : &kept->rap; }

/* Takes over `floor`, whose room is agreed on, to serve as the scale for P. */
static void scale_coarse_level(comm *c, const amg_level *fine, const amg_level *coarse, double *floor,
                               row_facts *facts) {
    matrix_find_scale(c, &coarse->a, floor, facts->scaling.scale);
    facts->scale_for_p = floor;
    device_copy(c->device, floor, facts->scaling.scale, (size_t)fine->p.space.own * sizeof *floor);
    halo_fill(c, &fine->p.halo, floor, sizeof *floor);
}

void multiply_through(comm *c, amg_level *fine, amg_level *coarse, const coarsening_task *t, matrix own_p,
                      double most_in_ap) {
    device *d = c->device;
    matrix *p = &fine->p;
    *p = own_p;
    fine->p_entries = p->rows.entries;
    matrix_widen(c, p, &fine->a.halo);
    matrix_tidy(d, p);
    p->halo = halo_prepare(c, p->space, &coarse->owners);

    device_operation(d, OP_TRANSPOSE);
    fine->r = csr_transpose(d, own_part_of_p(fine).rows, p->space.own + p->space.ghosts);

    device_operation(d, OP_GALERKIN);
    matrix ap = times_p(d, fine->a.rows, p, t->rows->order, t->keeps ? &fine->kept.ap : NULL);
    double in_ap = ap.rows.entries;
    comm_sum(c, &in_ap, 1);
    if (in_ap > most_in_ap) {
        matrix_free(d, &ap);
        coarse->entries = INFINITY;
        return;
    }
    halo_complete(c, &p->halo, p->space);
    if (c->size > 1) matrix_connect_back(d, p);
    coarse->a = matrix_multiply_transposed(c, p, fine->r, &ap, t->keeps ? replay_of_rap(&fine->kept) : NULL);
    coarse->entries = coarse->a.rows.entries;
    comm_sum(c, &coarse->entries, 1);
}

row_facts finish_coarse_level(comm *c, amg_level *fine, amg_level *coarse, coarsening_task *t) {
    device *d = c->device;
    const matrix *p = &fine->p;
    const row_facts *rows = t->rows;
    const int block = AMG_MAX(rows->modes.block, 1), coarse_block = AMG_MAX(rows->modes.count, 1);
    const bool gathers = coarse->replicated && !fine->replicated;
    if (!gathers) matrix_tidy(d, &coarse->a);

    const amg_global columns =
        gathers ? p->space.total : p->space.own + AMG_MAX(p->space.ghosts, coarse->a.space.ghosts);
    row_facts facts = {.key = DEVICE_ZEROS(d, amg_key, columns), .scaling = {DEVICE_NEW(d, double, columns)}};
    facts.modes = t->coarse_modes;
    t->coarse_modes = (mode_table){0};
    double *floor = DEVICE_ZEROS(d, double, columns);
    if (gathers)
        comm_agree(c);
    else /* this agrees on the allocations too */
        coarse->a.halo = halo_create(c, coarse->a.space, &coarse->owners);
    /* Only the root's rank writes a value, so summing over the ranks carries it to the owner. */
    LAUNCH(d, inherit, each(fine->a.rows.rows / block), t->g.root_position, t->g.first_root, block,
           coarse_block, p->space, rows->key, rows->vector, rows->scaling.scale, facts.key, floor);
    matrix_return(c, p, facts.key, ADD_KEYS);
    matrix_return(c, p, floor, ADD_FP64);

    comm alone = comm_alone(d), *on_coarse = gathers ? &alone : c;
    if (gathers) {
        const int index = d->ledger.level;
        device_scope(d, index + 1, OP_GALERKIN);
        replicate_level(c, fine, coarse, &facts, &floor, t->keeps);
        device_scope(d, index, OP_GALERKIN);
    }
    scale_coarse_level(on_coarse, fine, coarse, floor, &facts);
    return facts;
}

/* The product depends on no value for its pattern or its order, so its values fit those that set-up made. */
row_facts renew_coarse_level(comm *c, amg_level *fine, amg_level *coarse, const row_facts *rows) {
    device *d = c->device;
    kept_facts *kept = &fine->kept;
    const bool gathers = coarse->replicated && !fine->replicated;
    const matrix *p = gathers ? &kept->divided_p : &fine->p;
    matrix ap = times_p(d, fine->a.rows, p, rows->order, &kept->ap);
    matrix product =
        matrix_multiply_transposed(c, p, gathers ? kept->divided_r : fine->r, &ap, replay_of_rap(kept));

    const amg_global columns =
        gathers ? p->space.total : p->space.own + AMG_MAX(p->space.ghosts, coarse->a.space.ghosts);
    row_facts facts = {.scaling = {DEVICE_NEW(d, double, columns)}};
    double *floor = DEVICE_ZEROS(d, double, columns);
    comm_agree(c);
    LAUNCH(d, inherit, each(fine->a.rows.rows / kept->block), kept->root_position, kept->first_root,
           kept->block, kept->coarse_block, p->space, NULL, rows->vector, rows->scaling.scale, NULL, floor);
    matrix_return(c, p, floor, ADD_FP64);
    if (gathers) replicate_values(c, coarse, &product.rows, &floor);
    coarse->a.rows.value = product.rows.value;
    product.rows.value = NULL;
    matrix_free(d, &product);

    comm alone = comm_alone(d);
    scale_coarse_level(gathers ? &alone : c, fine, coarse, floor, &facts);
    return facts;
}
