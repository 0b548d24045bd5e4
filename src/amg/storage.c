/* The numbers in which the cycle holds each level's matrix. */
#include "amg/steps.h"
#include "kernels/scaling.h"

/* FIXED16 keeps the product with one smooth vector, but a system has several. Rounding gives the others an
 * energy of about 1e-8. That slows convergence if the matrix has an eigenvalue near it, as a slender beam
 * has. */
static const double LEAST_EIGENVALUE = 2e-7;

void store_level(device *d, const amg_hierarchy *h, amg_level *level, const layout *a_layout,
                 const row_facts *rows) {
    const double *scale = rows->scaling.scale;
    const amg_precision precision = h->settings.precision;
    operator_free(d, &level->a_op);
    level->a_op = precision == FP32 && !h->needs_fp32
                      ? operator_create_unit(d, a_layout, scale, rows->vector, precision)
                      : operator_create_rounded(d, a_layout, (entry_scaling){scale, scale},
                                                h->settings.stored, precision);
}

/* Of level 0, by two steps of inverse iteration with the cycle for the inverse. */
static double least_eigenvalue(comm *c, const amg_hierarchy *h, const amg_key *key) {
    enum { Z_B = 1, Z_Z }; /* where the kernel leaves these sums */
    device *d = c->device;
    const amg_level *level = h->level;
    const amg_local rows = level->a.rows.rows;
    double sums[AMG_SUMS];
    LAUNCH(d, hashed_vector, with_sums(each(rows), d->sums, 1), key, level->kept.scale, FP32, level->b);
    device_copy(d, level->b, amg_cycle(c, h, NULL), (size_t)rows * precision_bytes(FP32));
    const void *z = amg_cycle(c, h, NULL);
    device_scope(d, 0, OP_SPECTRUM);
    vector_combine(d, rows, FP32, (update){.x = {z, 1}, .y = level->residual, .dot = {NULL, level->b}},
                   d->sums);
    comm_read_sums(c, sums, AMG_SUMS);
    return sums[Z_B] / sums[Z_Z];
}

void settle_storage(comm *c, amg_hierarchy *h, const amg_key *key) {
    device *d = c->device;
    h->needs_fp32 = least_eigenvalue(c, h, key) < LEAST_EIGENVALUE;
    for (int index = 0; h->needs_fp32 && index < h->count && !h->level[index].direct; index++) {
        amg_level *level = &h->level[index];
        device_scope(d, index, OP_FORMAT);
        store_level(d, h, level, level->a_op.layout, &(row_facts){.scaling = {level->kept.scale}});
    }
    comm_agree(c);
}
