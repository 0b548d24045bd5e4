/* Aggregates round a distance-2 maximal independent set (Bell, Dalton and Olson 2012).
 * Every choice goes by the rows' keys, so the result does not depend on the partition. */
#include "amg/steps.h"
#include "kernels/coarsen.h"

/* Flags the roots. */
static void choose_roots(comm *c, const matrix *a, csr strong, const amg_key *key, amg_local *is_root) {
    device *d = c->device;
    const amg_local columns = strong.rows + a->space.ghosts;
    roots_args k = {strong, key, DEVICE_NEW(d, uint64_t, columns), DEVICE_NEW(d, uint64_t, columns), is_root};
    LAUNCH_WITH(d, roots_start, each(strong.rows), &k);
    for (double undecided = !comm_agree(c); undecided > 0;) {
        halo_fill(c, &a->halo, k.standing, sizeof *k.standing);
        LAUNCH_WITH(d, roots_spread, each(strong.rows), &k);
        halo_fill(c, &a->halo, k.nearby, sizeof *k.nearby);
        LAUNCH_WITH(d, roots_decide, with_sums(each(strong.rows), d->sums, 1), &k);
        comm_read_sums(c, &undecided, 1);
    }
    LAUNCH_WITH(d, roots_flag, each(strong.rows), &k);
    device_free(d, k.standing), device_free(d, k.nearby);
}

aggregates find_aggregates(comm *c, const matrix *a, csr strong, amg_key *key) {
    device *d = c->device;
    const amg_local rows = strong.rows, columns = rows + a->space.ghosts;
    aggregates g = {.root_position = DEVICE_NEW(d, amg_local, rows + 1)};
    choose_roots(c, a, strong, key, g.root_position);
    g.roots = partition_create(c, device_scan(d, g.root_position, rows));
    g.first_root = g.roots.first[c->rank];

    g.of_row = DEVICE_NEW(d, amg_global, columns);
    amg_global *near_root = DEVICE_NEW(d, amg_global, columns);
    comm_agree(c);
    halo_fill(c, &a->halo, key, sizeof *key);
    LAUNCH(d, number_roots, each(rows), g.root_position, g.first_root, g.of_row);
    /* First the roots' neighbours join, then theirs. */
    halo_fill(c, &a->halo, g.of_row, sizeof *g.of_row);
    LAUNCH(d, join, each(rows), strong, key, g.of_row, near_root);
    halo_fill(c, &a->halo, near_root, sizeof *near_root);
    LAUNCH(d, join, each(rows), strong, key, near_root, g.of_row);
    ledger_work(&d->ledger, 0, csr_bytes(strong) + rows * (int64_t)(sizeof *key + sizeof *g.of_row));
    device_free(d, near_root);
    return g;
}

void aggregates_free(device *d, aggregates *g) {
    DEVICE_FREE(d, g->of_row);
    DEVICE_FREE(d, g->root_position);
    partition_free(&g->roots);
}
