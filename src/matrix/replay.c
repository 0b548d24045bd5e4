#include "matrix/replay.h"

#include "kernels/replay.h"

static amg_local *copy_of(device *d, const amg_local *indices, size_t count) {
    return device_duplicate(d, indices, count * sizeof *indices);
}

static csr copy_pattern(device *d, csr a, amg_local room) {
    return (csr){a.rows, a.entries, copy_of(d, a.start, (size_t)a.rows + 1),
                 copy_of(d, a.column, (size_t)room)};
}

void replay_keep(device *d, replay *r, const matrix *c, amg_local room, double products) {
    r->is_refused |= products > AMG_LOCAL_MAX;
    if (r->is_refused || r->pattern.start) return;
    r->pattern = copy_pattern(d, c->rows, room);
    r->end = copy_of(d, matrix_row_ends(c), (size_t)c->rows.rows);
    r->room = room;
}

/* A team covers a row of B in about one step. It has enough lanes that its scratch leaves room for other
 * teams. */
static launch teams_for(const device *d, const product_args *k, size_t scratch_bytes) {
    const double width = fmax(csr_mean_length(k->b) * 0.75, (double)scratch_bytes / 192);
    return with_scratch(teams(d, k->a.rows, width), scratch_bytes);
}

static void record(device *d, replay *r, replay_args k) {
    double longest = 0;
    k.first = r->first = DEVICE_NEW(d, amg_local, k.of.a.rows + 1);
    k.longest = d->sums;
    device_zero(d, k.longest, sizeof longest);
    LAUNCH_WITH(d, replay_count, teams(d, k.of.a.rows, csr_mean_length(k.of.a) / 4), &k);
    device_read_sums(d, &longest, 1);
    if (longest > LONGEST_REPLAYED) {
        replay_free(d, r);
        r->is_refused = true;
        return;
    }
    r->longest = (amg_local)longest;
    r->products = device_scan(d, r->first, k.of.a.rows);
    k.place = r->place = DEVICE_NEW(d, uint8_t, r->products);
    k.of.table_bits = 3;
    while (1 << k.of.table_bits < 1.5 * longest) k.of.table_bits++;
    LAUNCH_WITH(d, replay_record, teams_for(d, &k.of, (sizeof(amg_local) + 1) << k.of.table_bits), &k);
}

bool replay_run(device *d, replay *r, product_args factors, matrix *c) {
    factors.c = r->pattern;
    factors.c_end = r->end;
    if (r->pattern.start && !r->place) record(d, r, (replay_args){factors});
    if (!r->place) return false;

    c->rows = copy_pattern(d, r->pattern, r->room);
    c->rows.value = factors.c.value = DEVICE_NEW(d, double, r->room);
    c->row_end = copy_of(d, r->end, (size_t)r->pattern.rows);
    const size_t scratch_bytes = (size_t)AMG_MAX(r->longest, 1) * sizeof(double);
    LAUNCH(d, replay_fill, teams_for(d, &factors, scratch_bytes), .of = factors, .first = r->first,
           .place = r->place);
    ledger_work(&d->ledger, 2 * (int64_t)r->products,
                csr_bytes(factors.a) + csr_bytes(factors.b) + csr_bytes(c->rows) + r->products);
    return true;
}

void replay_free(device *d, replay *r) {
    csr_free(d, &r->pattern);
    device_free(d, r->end);
    device_free(d, r->first);
    device_free(d, r->place);
    *r = (replay){0};
}
