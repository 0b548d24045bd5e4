/* Sliced ELL, and the kernels that convert compressed rows to it.
 *
 * A slice is SLICE_ROWS rows, padded to the longest. Its j-th strip holds the j-th entry of each row, side
 * by side, and has a base column. The slice stores as few planes of 16-bit offsets as it can:
 *
 *   none: column = base + row, for rows that repeat one pattern
 *   one:  column = base + offset
 *   two:  the same, with the offsets' upper halves in the second plane
 *
 * Padding has the value zero and the base as its column. */
#ifndef AMG_KERNELS_SLICES_H
#define AMG_KERNELS_SLICES_H

#include "kernels/indexing.h"

enum { SLICE_ROWS = 32, SPARE_STRIPS = 12 /* after the values and the offsets, for prefetches */ };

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

/* A border row has a ghost column, or is one of the rows from `own_rows` on. */
typedef struct {
    csr a;
    amg_local own_rows, own_columns;
    amg_local *flag;
} flag_border_args;

AMG_KERNEL void flag_border_kernel(flag_border_args k, amg_team t, amg_local i) {
    amg_local ghosts = i >= k.own_rows;
    FOR_LANES (t, e, k.a.start[i], k.a.start[i + 1]) ghosts |= k.a.column[e] >= k.own_columns;
    ghosts = team_max(t, ghosts);
    if (!t.lane) k.flag[i] = ghosts;
}

/* Sum 0 counts the entries of the border rows. */
typedef struct {
    csr a;
    const amg_local *position;
    amg_local *interior, *border;
} split_rows_args;

AMG_KERNEL void split_rows_kernel(split_rows_args k, amg_local i, double *sums) {
    if (is_selected(k.position, i)) {
        k.border[k.position[i]] = i;
        sums[0] += row_length(k.a, i);
    } else
        k.interior[i - k.position[i]] = i;
}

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
} sort_window_args;

AMG_KERNEL amg_local row_kind(sort_window_args k, amg_local i) {
    amg_local length = row_length(k.a, i);
    uint32_t reach = k.by_pattern && length ? (uint32_t)(k.a.column[k.a.start[i]] - i) : 0;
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
} slice_bases_args, slice_columns_args;

/* Finds the base of each strip, and leaves the slice's number of offset strips in offset_start. */
AMG_KERNEL void slice_bases_kernel(slice_bases_args k, amg_team t, amg_local slice) {
    amg_local first = slice * SLICE_ROWS, end = AMG_MIN(first + SLICE_ROWS, k.rows.count);
    amg_local strip = k.s.start[slice], width = k.s.start[slice + 1] - strip, planes = 0;
    amg_local leader = row_at(k.rows, first), *leader_column = k.a.column + k.a.start[leader];
    FOR_LANES (t, j, 0, width) {
        amg_local least = INT32_MAX, most = 0,
                  shift = j < row_length(k.a, leader) ? leader_column[j] - leader : 0;
        bool repeats = true;
        for (amg_local p = first; p < end; p++) {
            amg_local i = row_at(k.rows, p);
            bool present = j < row_length(k.a, i);
            amg_local column = present ? k.a.column[k.a.start[i] + j] : -1;
            repeats &= present && column - i == shift;
            if (present) least = AMG_MIN(least, column);
            most = AMG_MAX(most, column);
        }
        k.s.base[strip + j] = least;
        planes = AMG_MAX(planes, most - least > UINT16_MAX ? 2 : !repeats);
    }
    planes = team_max(t, planes);
    if (!planes)
        FOR_LANES (t, j, 0, width) k.s.base[strip + j] = leader_column[j] - leader;
    if (!t.lane) k.s.offset_start[slice] = planes * width;
}

/* Runs over whole slices, so that the rows past the end are padded too. */
AMG_KERNEL void slice_columns_kernel(slice_columns_args k, amg_local p) {
    amg_local slice = p / SLICE_ROWS, strip = k.s.start[slice], width = k.s.start[slice + 1] - strip;
    amg_local first = 0, length = 0, stored = k.s.offset_start[slice + 1] - k.s.offset_start[slice];
    uint16_t *out = k.s.offset + (size_t)k.s.offset_start[slice] * SLICE_ROWS;
    if (p < k.rows.count) first = k.a.start[row_at(k.rows, p)], length = row_length(k.a, row_at(k.rows, p));
    for (amg_local j = 0; stored && j < width; j++) {
        uint32_t offset = j < length ? (uint32_t)(k.a.column[first + j] - k.s.base[strip + j]) : 0;
        size_t at = (size_t)j * SLICE_ROWS + p % SLICE_ROWS;
        out[at] = (uint16_t)offset;
        if (stored > width) out[(size_t)width * SLICE_ROWS + at] = (uint16_t)(offset >> 16);
    }
}

#endif
