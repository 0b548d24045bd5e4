#include "matrix/product.h"

#include "kernels/product.h"

/* The shape of the teams, as measured on an H100. A group covers a row of B: in a few steps when counting,
 * and in about one when filling, where each step costs a turn. A team has enough lanes that its table leaves
 * room for the GPU's other threads. */
static launch shape_teams(const device *d, bool filling, amg_local count, product_args *k) {
    const double a_length = csr_mean_length(k->a), b_length = csr_mean_length(k->b);
    const double size = ldexp(1, k->table_bits);
    const double bytes = size * (double)(sizeof(amg_local) + (filling ? sizeof(double) : 0));
    k->span = teams(d, count, b_length * (filling ? 0.75 : 0.125)).width;
    double width = filling ? fmax(fmax(k->span, fmin(4, a_length / 4)), bytes / 192)
                           : fmax(k->span * a_length / 8, bytes / 192);
    return with_scratch(teams(d, count, fmin(width, size)), (size_t)bytes);
}

typedef struct {
    double products, entries;
} product_sums;

/* Runs a pass over `count` rows with a small table, then over the rows left with ever larger ones. So the
 * memory needed beyond the result is bounded, however many multiplications there are. */
static void run_rounds(device *d, kernel_id pass, product_args k, amg_local count, double slots,
                       product_sums *sums) {
    amg_local *lists[2] = {NULL, NULL};
    k.later_count = DEVICE_NEW(d, amg_local, 1);
    k.table_bits = 3;
    while ((1 << k.table_bits) < slots && k.table_bits < 12) k.table_bits++;
    for (int round = 0; count; round++, k.table_bits = AMG_MIN(k.table_bits + 2, 30)) {
        launch how = shape_teams(d, pass == KERNEL_product_fill, count, &k);
        if (sums) {
            how = with_sums(how, d->sums, 2);
            how.add = round > 0;
        }
        if (round < 2) lists[round] = DEVICE_NEW(d, amg_local, count);
        if (round) k.todo = k.later;
        k.later = lists[round % 2];
        device_zero(d, k.later_count, sizeof *k.later_count);
        device_launch(d, pass, how, &k);
        count = device_read_local(d, k.later_count);
    }
    double found[2] = {0, 0};
    if (sums && lists[0]) device_read_sums(d, found, 2);
    if (sums) *sums = (product_sums){found[0], found[1]};
    device_free(d, lists[0]);
    device_free(d, lists[1]);
    device_free(d, k.later_count);
}

static product_sums count_rows(device *d, product_args k, amg_local count) {
    const double expected = csr_mean_length(k.a) * csr_mean_length(k.b);
    product_sums sums;
    run_rounds(d, KERNEL_product_count, k, count, fmin(expected, 6 * sqrt(expected)), &sums);
    return sums;
}

static const double TABLE_SLOTS = 2.2; /* for each entry of a mean row */

static product_sums count_and_fill(device *d, product_args *k) {
    product_sums sums = count_rows(d, *k, k->a.rows);
    csr_make_room(d, &k->c, true);
    run_rounds(d, KERNEL_product_fill, *k, k->a.rows, TABLE_SLOTS * csr_mean_length(k->c), NULL);
    return sums;
}

/* Counts only a sample of the rows. If the room that it suggests is too small, leaves no entries and no ends.
 */
static product_sums sample_and_fill(device *d, product_args *k) {
    enum { SAMPLE = 4096, LEAST_STEP = 8, REGION_ROWS = 16384, MOST_REGIONS = 256 };
    const double spare = 1.15;
    const amg_local rows = k->a.rows, step = AMG_MAX(rows / SAMPLE, LEAST_STEP), sampled = rows / step;
    product_sums sums = {0};
    if (sampled < SAMPLE / 16) return sums;
    product_args sample = *k;
    sample.step = step;
    sample.todo = NULL;
    const double mean = count_rows(d, sample, sampled).entries / sampled, total = spare * mean * rows;
    if (total > AMG_LOCAL_MAX) return sums;

    const amg_local regions = AMG_MIN(rows / REGION_ROWS + 1, MOST_REGIONS), last = regions * REGION_SPACING;
    k->room = (product_room){regions, (amg_local)(total / regions), DEVICE_ZEROS(d, amg_local, last + 1)};
    k->c_end = DEVICE_NEW(d, amg_local, rows);
    k->c.column = DEVICE_NEW(d, amg_local, total);
    k->c.value = DEVICE_NEW(d, double, total);
    run_rounds(d, KERNEL_product_fill, *k, rows, TABLE_SLOTS * mean, &sums);
    if (device_failed(d) || device_read_local(d, k->room.used + last)) {
        DEVICE_FREE(d, k->c_end);
        DEVICE_FREE(d, k->c.column);
        DEVICE_FREE(d, k->c.value);
    } else
        k->c.entries = (amg_local)sums.entries;
    device_free(d, k->room.used);
    return sums;
}

void matrix_tighten(device *d, matrix *m) {
    if (!m->row_end) return;
    tighten_args copy = {m->rows, m->row_end, csr_begin(d, m->rows.rows)};
    LAUNCH_WITH(d, tighten, each(m->rows.rows), &copy);
    csr_make_room(d, &copy.to, true);
    LAUNCH_WITH(d, tighten, csr_teams(d, m->rows), &copy);
    csr_free(d, &m->rows);
    DEVICE_FREE(d, m->row_end);
    m->rows = copy.to;
}

/* Fills in the rows of `out`, whose columns are known. They may be loose. */
static void multiply_locally(device *d, csr a, const matrix *b, product_options how, matrix *out) {
    product_args k = {.a = a,
                      .b = b->rows,
                      .b_end = matrix_row_ends(b),
                      .wanted = how.wanted,
                      .sorted = how.sorted,
                      .columns = out->space.own + out->space.ghosts,
                      .todo = how.order};
    if (how.again && replay_run(d, how.again, k, out)) return;
    k.c = csr_begin(d, k.a.rows);
    product_sums sums = sample_and_fill(d, &k);
    if (!k.c_end) sums = count_and_fill(d, &k);

    ledger_work(&d->ledger, 2 * (int64_t)sums.products, csr_bytes(k.a) + csr_bytes(k.b) + csr_bytes(k.c));
    out->rows = k.c;
    out->row_end = k.c_end;
    if (how.again)
        replay_keep(d, how.again, out, k.c_end ? k.room.regions * k.room.capacity : k.c.entries,
                    sums.products);
}

/* The same peers, with each one's share counted in entries of the rows that `start` delimits. */
static peers in_entries(device *d, const peers *p, const amg_local *start) {
    peers out = peers_create(p->count);
    if (!p->count) return out;
    size_t bytes = (size_t)(p->count + 1) * sizeof(amg_local);
    amg_local *index = device_alloc(d, bytes), *found = device_alloc(d, bytes);
    device_upload(d, index, p->start, bytes, CAUSE_SETUP);
    LAUNCH(d, gather, each(p->count + 1), index, start, found, sizeof *found);
    device_download(d, out.start, found, bytes, CAUSE_SETUP);
    memcpy(out.rank, p->rank, (size_t)p->count * sizeof *p->rank);
    device_free(d, index);
    device_free(d, found);
    return out;
}

/* Sends rows of `b` along a halo: owned rows to the ranks that have them as ghosts or, reversed, the rows
 * after the owned ones to their owners. The rows that arrive have their columns in `*global`. */
static csr exchange_rows(comm *c, const matrix *b, const halo *h, bool reversed, amg_global **global) {
    device *d = c->device;
    const peers *to = reversed ? &h->route.from : &h->route.to,
                *from = reversed ? &h->route.to : &h->route.from;
    amg_local count = peers_items(to);
    outgoing_rows out = {
        .a = b->rows, .space = b->space, .index = reversed ? NULL : h->index, .first = h->own};
    out.start = DEVICE_NEW(d, amg_local, count + 1);
    csr in = csr_begin(d, peers_items(from));
    LAUNCH_WITH(d, measure_rows, each(count), &out);
    comm_agree(c);
    exchange_indices(c, (exchange){&h->route, reversed, sizeof(amg_local), out.start, in.start});

    amg_local entries = device_scan(d, out.start, count);
    out.column = DEVICE_NEW(d, amg_global, entries);
    out.value = DEVICE_NEW(d, double, entries);
    LAUNCH_WITH(d, pack_rows, teams(d, count, csr_mean_length(b->rows) / 2), &out);
    csr_make_room(d, &in, true);
    *global = DEVICE_NEW(d, amg_global, in.entries);
    peers receivers = in_entries(d, to, out.start);
    route entry_route = route_create(c, receivers, in_entries(d, from, in.start));
    comm_agree(c);
    exchange_run(c, (exchange){&entry_route, false, sizeof(double), out.value, in.value});
    exchange_indices(c, (exchange){&entry_route, false, sizeof(amg_global), out.column, *global});

    route_free(d, &entry_route);
    device_free(d, out.start);
    device_free(d, out.column);
    device_free(d, out.value);
    return in;
}

csr matrix_fetch_ghost_rows(comm *c, const matrix *a, amg_global **global) {
    return exchange_rows(c, a, &a->halo, false, global);
}

/* The rows `own`, then `more`, whose columns are `global`. Those of `own` change from one space to the other.
 */
static csr append_rows(device *d, csr own, column_space from, csr more, const amg_global *global,
                       column_space space) {
    if (more.entries > AMG_LOCAL_MAX - own.entries)
        fault_set(&d->fault, AMGSCALE_BAD_INPUT,
                  "rank %d would overflow 32-bit local indices; use more ranks", d->rank);
    if (device_failed(d)) return (csr){0};
    csr all = csr_begin(d, own.rows + more.rows);
    all.entries = own.entries + more.entries;
    all.column = DEVICE_NEW(d, amg_local, all.entries);
    all.value = DEVICE_NEW(d, double, all.entries);
    if (device_failed(d)) return all;
    device_copy(d, all.start, own.start, (size_t)own.rows * sizeof *own.start);
    device_copy(d, all.column, own.column, (size_t)own.entries * sizeof *own.column);
    device_copy(d, all.value, own.value, (size_t)own.entries * sizeof *own.value);
    LAUNCH(d, renumber, each(own.entries), from, space, all.column);
    LAUNCH(d, append_starts, each(more.rows + 1), more.start, own.entries, all.start + own.rows);
    LAUNCH(d, find_local, each(more.entries), space, global, all.column + own.entries);
    device_copy(d, all.value + own.entries, more.value, (size_t)more.entries * sizeof *more.value);
    ledger_work(&d->ledger, 0, 2 * csr_bytes(all));
    return all;
}

/* The owned rows of `b`, followed by those that arrive along the halo. */
static matrix with_arrivals(comm *c, const matrix *b, const halo *h, bool reversed) {
    device *d = c->device;
    amg_global *global = NULL;
    csr own = b->rows, more = exchange_rows(c, b, h, reversed, &global);
    if (own.rows > h->own) {
        own.rows = h->own;
        own.entries = device_read_local(d, own.start + own.rows);
    }
    const column_space space = space_unite(d, b->space, global, more.entries);
    const matrix wide = {.rows = append_rows(d, own, b->space, more, global, space), .space = space};
    csr_free(d, &more);
    device_free(d, global);
    return wide;
}

void matrix_widen(comm *c, matrix *b, const halo *h) {
    if (c->size == 1) return;
    const matrix wide = with_arrivals(c, b, h, false);
    matrix_free(c->device, b);
    *b = wide;
}

matrix matrix_multiply_widened(device *d, csr a, const matrix *b, product_options how) {
    matrix out = {.space = space_copy(d, b->space)};
    multiply_locally(d, a, b, how, &out);
    return out;
}

matrix matrix_multiply(comm *c, const matrix *a, const matrix *b, product_options how) {
    if (c->size == 1) return matrix_multiply_widened(c->device, a->rows, b, how);
    matrix wide = with_arrivals(c, b, &a->halo, false);
    const matrix out = matrix_multiply_widened(c->device, a->rows, &wide, how);
    matrix_free(c->device, &wide);
    return out;
}

matrix matrix_multiply_transposed(comm *c, const matrix *p, csr r, matrix *b, replay *again) {
    device *d = c->device;
    const bool alone = c->size == 1;
    matrix parts = {.space = b->space};
    multiply_locally(d, r, b, (product_options){.sorted = alone, .again = again}, &parts);
    b->space.ghost = NULL;
    matrix_free(d, b);
    matrix_tighten(d, &parts);
    if (alone) return parts;
    matrix all_parts = with_arrivals(c, &parts, &p->halo, true);
    matrix_free(d, &parts);
    matrix sum = matrix_multiply_widened(d, p->copies, &all_parts, (product_options){.sorted = true});
    matrix_free(d, &all_parts);
    matrix_tighten(d, &sum);
    return sum;
}
