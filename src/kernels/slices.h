/* Sliced ELL, and the kernels that convert compressed rows to it.
 *
 * A slice is SLICE_ROWS rows, padded to the longest. Its j-th strip holds the j-th entry of each row, side
 * by side, and has a base column. The slice stores as few planes of 16-bit offsets as it can:
 *
 *   none: column = base + row, for rows that repeat one pattern; a short row has zeros in its holes
 *   one:  column = base + offset
 *   two:  the same, with the offsets' upper halves in the second plane
 *
 * In a clustered order, a slice's columns lie in a few groups that are far apart. In place of two planes,
 * such a slice has one and then a strip that lists its pages of columns. An offset is a place in that list,
 * followed by PAGE_BITS for the column within the page.
 *
 * Padding has the value zero and the offset zero. The entries in ghost columns may be left out, for
 * kernels/border.h to add. They then keep their places, as padding that fits any pattern. */
#ifndef AMG_KERNELS_SLICES_H
#define AMG_KERNELS_SLICES_H

#include "kernels/indexing.h"

enum { SLICE_ROWS = 32, SPARE_STRIPS = 12 /* after the values and the offsets, for prefetches */ };

enum { PAGE_BITS = 11, PAGE_COLUMNS = 1 << PAGE_BITS, NO_PAGE = -1 };

typedef enum { NO_PLANE, ONE_PLANE, TWO_PLANES, PAGED } offset_kind;

/* Of a slice that has `width` strips of values and `stored` strips of offsets. */
AMG_KERNEL offset_kind kind_of_slice(amg_local width, amg_local stored) {
    return !stored ? NO_PLANE : stored == width ? ONE_PLANE : stored - width == width ? TWO_PLANES : PAGED;
}

AMG_KERNEL uint32_t paged_column(const uint16_t *pages, uint32_t offset) {
    return (uint32_t)pages[offset >> PAGE_BITS] << PAGE_BITS | offset % PAGE_COLUMNS;
}

/* Some rows of a matrix: map[0], map[1], ..., or the first `count` without a map. */
typedef struct {
    amg_local count;
    amg_local *map;
} row_set;

AMG_KERNEL amg_local row_at(row_set rows, amg_local p) { return rows.map ? rows.map[p] : p; }

typedef struct {
    amg_local *start;        /* each slice's first strip */
    amg_local *offset_start; /* and its first strip of offsets */
    amg_local *base;
    uint16_t *offset;
} slices;

typedef struct {
    csr a;
    row_set rows;
    amg_local *out;
} slice_widths_args;

AMG_KERNEL void slice_widths_kernel(slice_widths_args k, amg_team t, amg_local slice) {
    amg_local first = slice * SLICE_ROWS, width = 0;
    FOR_LANES (t, p, first, AMG_MIN(first + SLICE_ROWS, k.rows.count)) {
        amg_local length = row_length(k.a, row_at(k.rows, p));
        width = AMG_MAX(width, length);
    }
    width = team_max(t, width);
    if (!t.lane) k.out[slice] = width;
}

/* Orders the rows of a window by falling length and, if `by_pattern`, then by a hash of where they start.
 * Equal rows keep their order, and so their locality. Sum 0 counts the kinds of row in each window.
 * Each kind takes a pass, so a trial gives up after `most_kinds`. */
typedef struct {
    csr a;
    row_set rows;
    amg_local window, most_kinds;
    bool by_pattern;
    amg_local *out;
    amg_local own; /* columns */
} sort_window_args;

/* How far before the diagonal a row starts. If it starts with a ghost, its end tells, since stencils are
 * symmetric. */
AMG_KERNEL amg_local row_reach(sort_window_args k, amg_local i) {
    const amg_local first = k.a.column[k.a.start[i]];
    if (first < k.own) return first - i;
    const amg_local last = k.a.column[k.a.start[i + 1] - 1];
    return last < k.own ? i - last : 0;
}

AMG_KERNEL amg_local row_kind(sort_window_args k, amg_local i) {
    amg_local length = row_length(k.a, i);
    uint32_t reach = k.by_pattern && length ? (uint32_t)row_reach(k, i) : 0;
    return AMG_MIN(length, 1 << 24) * 32 + (amg_local)(reach * 0x9e3779b1U >> 27);
}

AMG_KERNEL void sort_window_kernel(sort_window_args k, amg_team t, amg_local window) {
    amg_local first = window * k.window, count = AMG_MIN(k.window, k.rows.count - first);
    amg_local *kind = (amg_local *)t.scratch, placed = 0, next = 0;
    FOR_LANES (t, p, 0, count) {
        kind[p] = row_kind(k, row_at(k.rows, first + p));
        next = AMG_MAX(next, kind[p]);
    }
    for (amg_local kinds = 0; placed < count && kinds < k.most_kinds; kinds++) {
        amg_local current = team_max(t, next);
        next = 0;
        for (amg_local p = t.lane; p - t.lane < count; p += t.width) {
            amg_local mine = p < count ? kind[p] : -1, found;
            amg_local position = placed + team_rank(t, mine == current, &found);
            if (mine == current) k.out[first + position] = row_at(k.rows, first + p);
            if (mine < current) next = AMG_MAX(next, mine);
            placed += found;
        }
        t.sums[0] += !t.lane;
    }
}

typedef struct {
    csr a;
    row_set rows;
    slices s;
    amg_local kept; /* the columns from here on are left out */
    bool square;
    uint16_t *pages;   /* SLICE_ROWS for each slice, until they have their place among the offsets */
    amg_local *stored; /* each slice's number of offset strips, once it may have pages */
} slice_bases_args, slice_pages_args, slice_columns_args;

/* Column minus row in strip j, for the first row that has a kept entry there. */
AMG_KERNEL amg_local strip_shift(slice_bases_args k, amg_local first, amg_local end, amg_local j) {
    for (amg_local p = first; p < end; p++) {
        const amg_local i = row_at(k.rows, p);
        if (j >= row_length(k.a, i)) break; /* the strip does not repeat */
        const amg_local column = k.a.column[k.a.start[i] + j];
        if (column < k.kept) return column - i;
    }
    return 0;
}

/* The first row of full length that neither starts nor ends with an entry that is left out, or -1. */
AMG_KERNEL amg_local find_model(slice_bases_args k, amg_local first, amg_local end, amg_local width) {
    for (amg_local p = first; p < end; p++) {
        const amg_local i = row_at(k.rows, p), *column = k.a.column + k.a.start[i];
        if (row_length(k.a, i) == width && column[0] < k.kept && column[width - 1] < k.kept) return i;
    }
    return -1;
}

/* Whether row i is the model's pattern with holes, as at a boundary, and each hole has a column to read. */
AMG_KERNEL bool follows_model(slice_bases_args k, amg_local model, amg_local i) {
    const amg_local *pattern = k.a.column + k.a.start[model], *column = k.a.column + k.a.start[i];
    const amg_local width = row_length(k.a, model), length = row_length(k.a, i);
    amg_local taken = 0;
    for (amg_local j = 0; j < width; j++) {
        const amg_global wanted = (amg_global)pattern[j] - model + i;
        if (wanted < 0 || wanted >= k.kept) return false;
        while (length < width && taken < length && column[taken] >= k.kept) taken++;
        taken += taken < length && (column[taken] == wanted || column[taken] >= k.kept);
        if (j + 1 - taken > width - length) return false;
    }
    return true;
}

/* Finds the base of each strip, and leaves the slice's number of offset strips in offset_start. */
AMG_KERNEL void slice_bases_kernel(slice_bases_args k, amg_team t, amg_local slice) {
    amg_local first = slice * SLICE_ROWS, end = AMG_MIN(first + SLICE_ROWS, k.rows.count);
    amg_local strip = k.s.start[slice], width = k.s.start[slice + 1] - strip, planes = 0;
    FOR_LANES (t, j, 0, width) {
        const amg_local shift = strip_shift(k, first, end, j);
        amg_local least = k.kept - 1, most = 0;
        bool repeats = true;
        for (amg_local p = first; p < end; p++) {
            const amg_local i = row_at(k.rows, p);
            const amg_local column = j < row_length(k.a, i) ? k.a.column[k.a.start[i] + j] : -1;
            const bool left_out = column >= k.kept, present = column >= 0 && !left_out;
            repeats &= left_out ? shift >= -i && shift < k.kept - i : present && column - i == shift;
            if (present) least = AMG_MIN(least, column);
            if (present) most = AMG_MAX(most, column);
        }
        k.s.base[strip + j] = least;
        planes = AMG_MAX(planes, most - least > UINT16_MAX ? 2 : !repeats);
    }
    planes = team_max(t, planes);
    if (!planes)
        FOR_LANES (t, j, 0, width) k.s.base[strip + j] = strip_shift(k, first, end, j);

    const amg_local model = planes && k.square ? find_model(k, first, end, width) : -1;
    amg_local misfits = model < 0;
    FOR_LANES (t, p, first, end) misfits = misfits || !follows_model(k, model, row_at(k.rows, p));
    if (!team_max(t, misfits)) {
        planes = 0;
        FOR_LANES (t, j, 0, width) k.s.base[strip + j] = k.a.column[k.a.start[model] + j] - model;
    }
    if (!t.lane) k.s.offset_start[slice] = planes * width;
}

/* A list of pages is a hash table. False if it is full. */
AMG_KERNEL bool list_page(amg_local *pages, amg_local page) {
    for (amg_local n = 0; n < SLICE_ROWS; n++) {
        amg_local *slot = pages + (page + n) % SLICE_ROWS, held = atomic_read(slot);
        if (held == NO_PAGE) held = atomic_claim(slot, NO_PAGE, page);
        if (held == NO_PAGE || held == page) return true;
    }
    return false;
}

AMG_KERNEL uint32_t paged_offset(const uint16_t *pages, amg_local column) {
    const amg_local page = column >> PAGE_BITS;
    uint32_t place = (uint32_t)page % SLICE_ROWS;
    while (pages[place] != page) place = (place + 1) % SLICE_ROWS;
    return place << PAGE_BITS | (uint32_t)column % PAGE_COLUMNS;
}

/* Gives pages to a slice of two planes, if few enough hold its columns. */
AMG_KERNEL void slice_pages_kernel(slice_pages_args k, amg_team t, amg_local slice) {
    const amg_local first = slice * SLICE_ROWS, width = k.s.start[slice + 1] - k.s.start[slice];
    amg_local *pages = (amg_local *)t.scratch;
    const amg_local stored = k.s.offset_start[slice + 1] - k.s.offset_start[slice];
    bool fits = stored > width + 1;
    FOR_LANES (t, n, 0, SLICE_ROWS) pages[n] = NO_PAGE;
    team_sync(t);
    FOR_LANES (t, p, first, AMG_MIN(first + SLICE_ROWS, k.rows.count)) {
        const amg_local i = row_at(k.rows, p);
        for (amg_local e = k.a.start[i], last = NO_PAGE; fits && e < k.a.start[i + 1]; e++) {
            const amg_local column = k.a.column[e];
            if (column >= k.kept || column >> PAGE_BITS == last) continue;
            last = column >> PAGE_BITS;
            fits = last <= UINT16_MAX && list_page(pages, last);
        }
    }
    team_sync(t);
    fits = !team_max(t, !fits);
    FOR_LANES (t, n, 0, SLICE_ROWS) k.pages[first + n] = (uint16_t)AMG_MAX(pages[n], 0);
    if (!t.lane) k.stored[slice] = fits ? width + 1 : stored;
}

/* Runs over whole slices, so that the rows past the end are padded too. */
AMG_KERNEL void slice_columns_kernel(slice_columns_args k, amg_local p) {
    amg_local slice = p / SLICE_ROWS, strip = k.s.start[slice], width = k.s.start[slice + 1] - strip;
    amg_local first = 0, length = 0, stored = k.s.offset_start[slice + 1] - k.s.offset_start[slice];
    uint16_t *out = k.s.offset + (size_t)k.s.offset_start[slice] * SLICE_ROWS;
    if (p < k.rows.count) {
        first = k.a.start[row_at(k.rows, p)];
        length = row_length(k.a, row_at(k.rows, p));
    }
    const offset_kind kind = kind_of_slice(width, stored);
    if (kind == PAGED) out[(size_t)width * SLICE_ROWS + p % SLICE_ROWS] = k.pages[p];
    for (amg_local j = 0; stored && j < width; j++) {
        const amg_local column = j < length ? k.a.column[first + j] : k.kept;
        const uint32_t offset = column >= k.kept ? 0
                                : kind == PAGED  ? paged_offset(k.pages + (p - p % SLICE_ROWS), column)
                                                 : (uint32_t)(column - k.s.base[strip + j]);
        size_t at = (size_t)j * SLICE_ROWS + p % SLICE_ROWS;
        out[at] = (uint16_t)offset;
        if (kind == TWO_PLANES) out[(size_t)width * SLICE_ROWS + at] = (uint16_t)(offset >> 16);
    }
}

#endif
