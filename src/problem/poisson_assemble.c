/* Builds a model problem in device memory. */
#include "problem/poisson.h"

linear_system poisson_assemble(comm *c, const poisson_problem *p) {
    device *d = c->device;
    rank_size size;
    poisson_rows_args k = {.model = poisson_part(p, c->rank, &size)};
    const amg_local rows = size.rows;
    linear_system s = {.owners = partition_create(c, rows)};
    s.a.space = space_of(&s.owners, c->rank);

    k.a = csr_begin(d, rows);
    k.ghost_start = DEVICE_NEW(d, amg_local, rows + 1);
    LAUNCH_WITH(d, poisson_count, each(rows), &k);
    csr_make_room(d, &k.a, true);
    s.a.space.ghosts = device_scan(d, k.ghost_start, rows);

    amg_global *rank_first = DEVICE_NEW(d, amg_global, c->size + 1);
    device_upload(d, rank_first, s.owners.first, (size_t)(c->size + 1) * sizeof *rank_first, CAUSE_SETUP);
    k.rank_first = rank_first;
    k.ghost = s.a.space.ghost = DEVICE_NEW(d, amg_global, s.a.space.ghosts);
    k.b = s.b = DEVICE_NEW(d, double, rows);
    k.key = s.key = DEVICE_NEW(d, amg_key, rows);
    LAUNCH_WITH(d, poisson_rows, each(rows), &k);
    ledger_work(&d->ledger, 0, csr_bytes(k.a) + rows * (int64_t)(sizeof *s.b + sizeof *s.key));
    device_free(d, k.ghost_start);
    device_free(d, rank_first);

    s.a.rows = k.a;
    matrix_connect(c, &s.a, &s.owners);
    return s;
}

double poisson_error(comm *c, const poisson_problem *p, const double *x) {
    if (!p->model.sines || p->model.field != FIELD_CONSTANT) return NAN;
    device *d = c->device;
    rank_size size;
    poisson_model model = poisson_part(p, c->rank, &size);
    double largest = 0;
    device_zero(d, d->sums, sizeof largest);
    LAUNCH(d, poisson_error, each(size.rows), model, x, d->sums);
    device_read_sums(d, &largest, 1);
    return comm_max(c, isnan(largest) ? INFINITY : largest);
}
