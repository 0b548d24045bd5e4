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
static void sort_rows(device *d, csr a, row_set rows, bool square, amg_local *out) {
    enum { SMALL = 256, LARGE = 2048, SAMPLE = 4 * LARGE };
    row_set sample = {AMG_MIN(rows.count, SAMPLE), rows.map};
    bool patterned = square && sort_windows(d, (sort_window_args){a, sample, LARGE, 2 * LARGE / SLICE_ROWS,
                                                                  true, out}) >= SLICE_ROWS;
    sort_windows(d, (sort_window_args){a, rows, patterned ? LARGE : SMALL, LARGE, patterned, out});
}

/* Sorting costs a map and scatters the vectors' accesses: about as much as one entry a row. */
static void sort_if_it_pays(device *d, csr a, bool square, layout_part *part) {
    double price = part->rows.count + 0.03 * part->entries;
    if (padded(part->strips) - part->entries <= price) return;
    row_set sorted = {part->rows.count, DEVICE_NEW(d, amg_local, part->rows.count)};
    sort_rows(d, a, part->rows, square, sorted.map);
    amg_local *start = NULL, strips = measure_slices(d, a, sorted, &start);
    bool pays = padded(part->strips - strips) > price;
    device_free(d, pays ? part->rows.map : sorted.map);
    device_free(d, pays ? part->s.start : start);
    if (pays) part->rows = sorted, part->s.start = start, part->strips = strips;
}

/* A slice has one lane a row, so long rows need many of them to keep a GPU busy. */
static bool suits_slices(const device *d, const layout_part *part) {
    double mean = part->rows.count ? (double)part->entries / part->rows.count : 0;
    return part->entries && (!d->backend.needs_many_rows || mean <= 32 || part->rows.count >= 1000 * mean);
}

static void slice_part(device *d, csr a, bool square, layout_part *part) {
    if (!suits_slices(d, part)) return;
    part->strips = measure_slices(d, a, part->rows, &part->s.start);
    sort_if_it_pays(d, a, square, part);
    /* A few very long rows would pad whole slices. */
    part->sliced = padded(part->strips) <= 1.5 * part->entries + 2.0 * part->rows.count;
    if (!part->sliced) return;

    slices *s = &part->s;
    amg_local count = slices_in(part->rows);
    s->base = DEVICE_NEW(d, amg_local, part->strips);
    s->offset_start = DEVICE_NEW(d, amg_local, count + 1);
    LAUNCH(d, slice_bases, teams(d, count, (double)part->strips / count), a, part->rows, *s);
    part->offset_strips = device_scan(d, s->offset_start, count);
    s->offset = DEVICE_NEW(d, uint16_t, ((size_t)part->offset_strips + SPARE_STRIPS) * SLICE_ROWS);
    LAUNCH(d, slice_columns, each(count * SLICE_ROWS), a, part->rows, *s);
    ledger_work(&d->ledger, 0, (int64_t)(4.0 * part->entries + 2 * padded(part->offset_strips)));
}

static void split_rows(device *d, layout *l, amg_local own_rows, amg_local own_columns) {
    csr a = l->rows;
    layout_part *interior = &l->part[INTERIOR], *border = &l->part[BORDER];
    amg_local *position = DEVICE_NEW(d, amg_local, a.rows + 1);
    LAUNCH(d, flag_border, csr_teams(d, a), a, own_rows, own_columns, position);
    amg_local count = device_scan(d, position, a.rows);
    border->rows = (row_set){count, DEVICE_NEW(d, amg_local, count)};
    interior->rows = (row_set){a.rows - count, DEVICE_NEW(d, amg_local, a.rows - count)};
    LAUNCH(d, split_rows, with_sums(each(a.rows), d->sums, 1), a, position, interior->rows.map,
           border->rows.map);
    double entries = 0;
    device_read_sums(d, &entries, 1);
    border->entries = (amg_local)entries;
    interior->entries = a.entries - border->entries;
    device_free(d, position);
}

static layout arrange(device *d, layout l, amg_local own_rows, amg_local own_columns) {
    l.part[INTERIOR] = (layout_part){.rows = {l.rows.rows, NULL}, .entries = l.rows.entries};
    /* The library takes all rows at once, and no empty matrix. */
    if (l.format == FORMAT_LIBRARY && l.rows.entries) return l;
    if (l.links->space.ghosts) split_rows(d, &l, own_rows, own_columns);
    for (int i = 0; i < LAYOUT_PARTS && l.format == FORMAT_SLICES; i++)
        slice_part(d, l.rows, own_rows == own_columns, &l.part[i]);
    int larger = l.part[BORDER].entries > l.part[INTERIOR].entries ? BORDER : INTERIOR;
    l.format = l.part[larger].sliced ? FORMAT_SLICES : FORMAT_ROWS;
    return l;
}

layout layout_create(device *d, const matrix *m, storage_format wanted) {
    layout l = {.links = m, .rows = m->rows, .columns = m->space.own + m->space.ghosts, .format = wanted};
    return arrange(d, l, m->rows.rows, m->space.own);
}

layout layout_create_transposed(device *d, const matrix *m, csr r, storage_format wanted) {
    layout l = {.links = m, .transposed = true, .rows = r, .columns = m->rows.rows, .format = wanted};
    return arrange(d, l, m->space.own, m->rows.rows);
}

amg_local *layout_row_order(device *d, const layout *l) {
    const row_set interior = l->part[INTERIOR].rows, border = l->part[BORDER].rows;
    amg_local *order = interior.map ? DEVICE_NEW(d, amg_local, l->rows.rows) : NULL;
    if (!order) return NULL;
    device_copy(d, order, interior.map, (size_t)interior.count * sizeof *order);
    device_copy(d, order + interior.count, border.map, (size_t)border.count * sizeof *order);
    return order;
}

void layout_free(device *d, layout *l) {
    for (layout_part *part = l->part; part < l->part + LAYOUT_PARTS; part++) {
        device_free(d, part->rows.map);
        device_free(d, part->s.start), device_free(d, part->s.offset_start);
        device_free(d, part->s.base), device_free(d, part->s.offset);
    }
    *l = (layout){0};
}

bool layout_needs_rows(const layout *l) {
    for (const layout_part *part = l->part; part < l->part + LAYOUT_PARTS; part++)
        if (part->rows.count && !part->sliced) return true;
    return false;
}

const char *layout_format_name(const layout *l) {
    return l->format == FORMAT_SLICES ? "sell" : l->format == FORMAT_ROWS ? "csr" : "cusparse";
}
