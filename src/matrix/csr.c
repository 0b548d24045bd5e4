#include "matrix/csr.h"

#include "kernels/indexing.h"

csr csr_begin(device *d, amg_local rows) {
    return (csr){.rows = rows, .start = DEVICE_NEW(d, amg_local, rows + 1)};
}

void csr_make_room(device *d, csr *a, bool with_values) {
    a->entries = device_scan(d, a->start, a->rows);
    a->column = DEVICE_NEW(d, amg_local, a->entries);
    if (with_values) a->value = DEVICE_NEW(d, double, a->entries);
}

void csr_free(device *d, csr *a) {
    DEVICE_FREE(d, a->start);
    DEVICE_FREE(d, a->column);
    DEVICE_FREE(d, a->value);
}

launch csr_teams(const device *d, csr a) {
    /* Few rows cannot fill a GPU, so they get more lanes each. */
    return teams(d, a.rows, csr_mean_length(a) / (a.rows < 20000 ? 2 : 4));
}

csr csr_transpose(device *d, csr a, amg_local columns) {
    uint64_t *key = DEVICE_NEW(d, uint64_t, a.entries);
    amg_local *row = DEVICE_NEW(d, amg_local, a.entries);
    LAUNCH(d, transpose_keys, csr_teams(d, a), a, key, row);
    device_sort(d, &key, a.entries, 32, columns);

    csr t = csr_begin(d, columns);
    t.entries = a.entries;
    t.column = DEVICE_NEW(d, amg_local, t.entries);
    if (a.value) t.value = DEVICE_NEW(d, double, t.entries);
    LAUNCH(d, transpose_starts, each(columns + 1), key, t);
    LAUNCH(d, transpose_fill, each(t.entries), key, row, a.value, t);
    ledger_work(&d->ledger, 0, csr_bytes(a) + csr_bytes(t));
    device_free(d, key);
    device_free(d, row);
    return t;
}
