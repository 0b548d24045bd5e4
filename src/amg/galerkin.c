/* The coarse matrix R (A P), and what its rows inherit from their roots. */
#include "amg/steps.h"
#include "kernels/coarsen.h"
#include "matrix/product.h"

static row_facts inherit_facts(comm *c, const amg_level *fine, const amg_level *coarse, const row_facts *rows,
                               const aggregates *g, const double *vector) {
    device *d = c->device;
    const matrix *p = &fine->p;
    const amg_local columns = p->space.own + AMG_MAX(p->space.ghosts, coarse->a.space.ghosts);
    row_facts facts = {.key = DEVICE_ZEROS(d, amg_key, columns)};
    double *floor = DEVICE_ZEROS(d, double, columns);
    comm_agree(c);
    /* Only the root's rank writes a value, so summing over the ranks carries it to the owner. */
    LAUNCH(d, inherit, each(p->rows.rows), g->root_position, g->first_root, p->space, rows->key, vector,
           rows->scaling.scale, facts.key, floor);
    exchange x = halo_begin_return(c, &p->halo, facts.key, sizeof *facts.key);
    matrix_end_return(c, p, &x, facts.key, ADD_KEYS);
    x = halo_begin_return(c, &p->halo, floor, sizeof *floor);
    matrix_end_return(c, p, &x, floor, ADD_FP64);
    facts.scaling = matrix_scaling(c, &coarse->a, floor);
    device_free(d, floor);
    return facts;
}

row_facts build_coarse_level(comm *c, amg_level *fine, amg_level *coarse, const row_facts *rows,
                             const aggregates *g, const double *vector) {
    device *d = c->device;
    const matrix *p = &fine->p;
    device_operation(d, OP_TRANSPOSE);
    fine->r = csr_transpose(d, p->rows, p->space.own + p->space.ghosts);

    device_operation(d, OP_GALERKIN);
    matrix ap =
        matrix_multiply(c, &fine->a, p, (product_options){.wanted = p->rows.start, .order = rows->order});
    coarse->a = matrix_multiply_transposed(c, p, fine->r, &ap);
    matrix_connect(c, &coarse->a, &coarse->owners);
    return inherit_facts(c, fine, coarse, rows, g, vector);
}
