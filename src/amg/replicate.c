/* A small level costs less to repeat on every rank than to divide, since it then needs no exchange. It is the
 * last step after merging ranks (compare May and others 2016). */
#include "amg/steps.h"

/* Gives the columns of `m` their global numbers, in place. */
static void number_globally(device *d, const matrix *m) {
    LAUNCH(d, global_columns, each(m->rows.entries), m->space, m->rows.column);
}

/* Takes over `mine`. */
static void *gather_array(comm *c, const partition *parts, void *mine, size_t unit) {
    void *all = device_alloc(c->device, ((size_t)partition_total(parts) + 1) * unit);
    comm_concatenate(c, parts, mine, all, unit);
    device_free(c->device, mine);
    return all;
}

/* Takes over the columns and values of `a`. */
static csr gather_rows(comm *c, matrix *a, const partition *owners) {
    device *d = c->device;
    amg_local *lengths = DEVICE_NEW(d, amg_local, a->rows.rows);
    LAUNCH(d, measure_rows, each(a->rows.rows), .a = a->rows, .start = lengths);
    number_globally(d, a);
    partition entries = partition_create(c, a->rows.entries);
    csr all = {.rows = (amg_local)partition_total(owners)};
    all.start = gather_array(c, owners, lengths, sizeof *all.start);
    all.column = gather_array(c, &entries, a->rows.column, sizeof *all.column);
    all.value = gather_array(c, &entries, a->rows.value, sizeof *all.value);
    all.entries = device_scan(d, all.start, all.rows);
    a->rows.column = NULL;
    a->rows.value = NULL;
    partition_free(&entries);
    return all;
}

/* P then reads the whole coarse vector, and R leaves a part of each of its elements. */
static void own_all_columns(device *d, amg_level *fine, column_space whole, bool keeps) {
    kept_facts *kept = &fine->kept;
    kept->divided_p = fine->p;
    kept->divided_r = fine->r;
    fine->p = matrix_copy(d, &kept->divided_p);
    number_globally(d, &fine->p);
    device_free(d, fine->p.space.ghost);
    fine->p.space = whole;
    if (!keeps) {
        matrix_free(d, &kept->divided_p);
        csr_free(d, &kept->divided_r);
    }
    fine->r = csr_transpose(d, own_part_of_p(fine).rows, whole.own);
}

void replicate_level(comm *c, amg_level *fine, amg_level *coarse, row_facts *facts, double **floor,
                     bool keeps) {
    device *d = c->device;
    const amg_global total = partition_total(&coarse->owners);
    const column_space whole = {.total = total, .own = (amg_local)total};
    const csr rows = gather_rows(c, &coarse->a, &coarse->owners);
    facts->key = gather_array(c, &coarse->owners, facts->key, sizeof *facts->key);
    if (facts->modes.block)
        facts->modes.value =
            gather_array(c, &coarse->owners, facts->modes.value, (size_t)facts->modes.count * sizeof(double));
    *floor = gather_array(c, &coarse->owners, *floor, sizeof **floor);
    matrix_free(d, &coarse->a);
    coarse->a = (matrix){.rows = rows, .space = whole};
    own_all_columns(d, fine, whole, keeps);
}

void replicate_values(comm *c, const amg_level *coarse, csr *a, double **floor) {
    partition entries = partition_create(c, a->entries);
    a->value = gather_array(c, &entries, a->value, sizeof *a->value);
    *floor = gather_array(c, &coarse->owners, *floor, sizeof **floor);
    partition_free(&entries);
}
