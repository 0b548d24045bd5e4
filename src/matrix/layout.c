#include "matrix/layout.h"

static amg_local slices_in(row_set rows) { return (rows.count + SLICE_ROWS - 1) / SLICE_ROWS; }

/* Fills in the starts of the slices, and returns the number of strips. */
static amg_local measure_slices(device *d, csr a, row_set rows, amg_local **start) {
    amg_local count = slices_in(rows);
    *start = DEVICE_NEW(d, amg_local, count + 1);
    LAUNCH(d, slice_widths, teams(d, count, SLICE_ROWS), a, rows, *start);
    return device_scan(d, *start, count);
}

static double padded(amg_local strips) { return (double)strips * SLICE_ROWS; }

/* Returns the mean number of rows of one kind in a window. */
static double sort_windows(device *d, sort_window_args k) {
    launch how = teams(d, (k.rows.count + k.window - 1) / k.window, k.window);
    LAUNCH_WITH(d, sort_window,
                with_sums(with_scratch(how, (size_t)k.window * sizeof(amg_local)), d->sums, 1), &k);
    double kinds = 0;
    device_read_sums(d, &kinds, 1);
    return k.rows.count / kinds;
}

/* Where rows fall into a few patterns, a large window fills whole slices with one, and those need no offsets.
 * Otherwise a small window keeps neighbours together. A sample tells which it is. */
static void sort_rows(device *d, const layout *l, amg_local *out) {
    enum { SMALL = 256, LARGE = 2048, SAMPLE = 4 * LARGE };
    const csr a = l->rows;
    const amg_local own = l->links->space.own;
    const sort_window_args trial = {a,  {AMG_MIN(a.rows, SAMPLE)}, LARGE, 2 * LARGE / SLICE_ROWS, true, out,
                                    own};
    const bool patterned = a.rows == own && sort_windows(d, trial) >= SLICE_ROWS;
    sort_windows(d, (sort_window_args){a, {a.rows}, patterned ? LARGE : SMALL, LARGE, patterned, out, own});
}

/* Sorting costs a map and scatters the vectors' accesses: about as much as one entry a row. */
static void sort_if_it_pays(device *d, layout *l) {
    const csr a = l->rows;
    const double price = a.rows + 0.03 * a.entries;
    if (padded(l->strips) - a.entries <= price) return;
    const row_set sorted = {a.rows, DEVICE_NEW(d, amg_local, a.rows)};
    sort_rows(d, l, sorted.map);
    amg_local *start = NULL;
    const amg_local strips = measure_slices(d, a, sorted, &start);
    const bool pays = padded(l->strips - strips) > price;
    device_free(d, pays ? NULL : sorted.map);
    device_free(d, pays ? l->s.start : start);
    if (pays) {
        l->order = sorted;
        l->s.start = start;
        l->strips = strips;
    }
}

/* A slice has one lane a row, so long rows need many of them to keep a GPU busy. */
static bool suits_slices(const device *d, csr a) {
    const double mean = csr_mean_length(a);
    return a.entries && (!d->backend.needs_many_rows || mean <= 32 || a.rows >= 1000 * mean);
}

/* Settles the order of the rows and the starts of the slices. False if the rows had better stay compressed.
 */
static bool plan_slices(device *d, layout *l) {
    const csr a = l->rows;
    if (!suits_slices(d, a)) return false;
    l->strips = measure_slices(d, a, l->order, &l->s.start);
    sort_if_it_pays(d, l);
    /* A few very long rows would pad whole slices. */
    return padded(l->strips) <= 1.5 * a.entries + 2.0 * a.rows;
}

/* Replaces the starts of the offsets, and returns the slices' lists of pages. */
static uint16_t *find_pages(device *d, layout *l, slice_pages_args k) {
    const amg_local count = slices_in(l->order);
    k.pages = DEVICE_NEW(d, uint16_t, (size_t)count * SLICE_ROWS);
    k.stored = DEVICE_NEW(d, amg_local, count + 1);
    LAUNCH_WITH(d, slice_pages, with_scratch(teams(d, count, SLICE_ROWS), SLICE_ROWS * sizeof(amg_local)),
                &k);
    ledger_work(&d->ledger, 0, 4 * (int64_t)k.a.entries);
    device_free(d, l->s.offset_start);
    l->s.offset_start = k.stored;
    l->offset_strips = device_scan(d, k.stored, count);
    return k.pages;
}

static void index_slices(device *d, layout *l) {
    const csr a = l->rows;
    const amg_local count = slices_in(l->order), kept = l->overlaps ? l->links->space.own : l->columns;
    slices *s = &l->s;
    s->base = DEVICE_NEW(d, amg_local, l->strips);
    s->offset_start = DEVICE_NEW(d, amg_local, count + 1);
    slice_bases_args k = {a, l->order, *s, kept, a.rows == l->links->space.own};
    LAUNCH_WITH(d, slice_bases, teams(d, count, (double)l->strips / count), &k);
    l->offset_strips = device_scan(d, s->offset_start, count);
    if (d->backend.reads_pages && l->offset_strips > l->strips) k.pages = find_pages(d, l, k);
    s->offset = DEVICE_NEW(d, uint16_t, ((size_t)l->offset_strips + SPARE_STRIPS) * SLICE_ROWS);
    k.s = *s;
    LAUNCH_WITH(d, slice_columns, each(count * SLICE_ROWS), &k);
    device_free(d, k.pages);
    ledger_work(&d->ledger, 0, (int64_t)(4.0 * a.entries + 2 * padded(l->offset_strips)));
}

static border find_border(device *d, csr a, amg_local own) {
    border_args k = {a, own, DEVICE_NEW(d, amg_local, a.rows + 1)};
    LAUNCH_WITH(d, flag_border, teams(d, a.rows, csr_mean_length(a) / 8), &k);
    k.out.entries = csr_begin(d, device_scan(d, k.position, a.rows));
    k.out.row = DEVICE_NEW(d, amg_local, k.out.entries.rows);
    LAUNCH_WITH(d, list_border, each(a.rows), &k);
    device_free(d, k.position);

    const launch rows = teams(d, k.out.entries.rows, csr_mean_length(a) / 2);
    LAUNCH_WITH(d, border_entries, rows, &k);
    csr_make_room(d, &k.out.entries, false);
    k.out.place = DEVICE_NEW(d, amg_local, k.out.entries.entries);
    LAUNCH_WITH(d, border_entries, rows, &k);
    return k.out;
}

static bool may_overlap(const device *d, const layout *l) {
    const column_space *space = &l->links->space;
    return space->own && space->ghosts && l->rows.entries >= d->backend.overlap_from;
}

/* The library takes no empty matrix. */
static storage_format plain_format(csr a, storage_format wanted) {
    return wanted == FORMAT_LIBRARY && a.entries ? FORMAT_LIBRARY : FORMAT_ROWS;
}

layout layout_create(device *d, const matrix *m, storage_format wanted) {
    layout l = {
        m, false, m->rows, m->space.own + m->space.ghosts, plain_format(m->rows, wanted), {m->rows.rows}};
    if (wanted != FORMAT_SLICES || !plan_slices(d, &l)) return l;
    l.format = FORMAT_SLICES;
    l.overlaps = may_overlap(d, &l);
    index_slices(d, &l);
    if (l.overlaps) l.border = find_border(d, l.rows, m->space.own);
    return l;
}

/* Neighbouring rows of a restriction read different parts of the vector, so slices would scatter every load.
 */
layout layout_create_transposed(const device *d, const matrix *m, csr r, amg_local columns,
                                storage_format wanted) {
    layout l = {m, true, r, columns, plain_format(r, wanted), {r.rows}};
    l.overlaps = l.format == FORMAT_ROWS && may_overlap(d, &l);
    return l;
}

void layout_free(device *d, layout *l) {
    device_free(d, l->order.map);
    device_free(d, l->s.start);
    device_free(d, l->s.offset_start);
    device_free(d, l->s.base);
    device_free(d, l->s.offset);
    device_free(d, l->border.row);
    device_free(d, l->border.place);
    csr_free(d, &l->border.entries);
    *l = (layout){0};
}

const char *layout_format_name(const layout *l) {
    return l->format == FORMAT_SLICES ? "sell" : l->format == FORMAT_ROWS ? "csr" : "cusparse";
}
