#include "matrix/operator.h"

static launch part_teams(const device *d, const layout_part *part) {
    return csr_teams(d, (csr){.rows = part->rows.count, .entries = part->entries});
}

static void store_part(device *d, linear_operator *op, int which, values_args k) {
    const layout_part *part = &op->layout->part[which];
    k.rows = part->rows, k.slice_start = part->s.start;
    if (part->sliced) {
        k.value = op->slice_value[which] =
            device_alloc(d, ((size_t)part->strips + SPARE_STRIPS) * SLICE_ROWS * precision_bytes(op->stored));
        amg_local rows = (part->rows.count + SLICE_ROWS - 1) / SLICE_ROWS * SLICE_ROWS;
        LAUNCH_WITH(d, slice_values, teams(d, rows, fmin(4, 0.25 * part->entries / rows)), &k);
    } else if (!op->borrows_values) {
        k.value = op->row_value;
        LAUNCH_WITH(d, row_values, part_teams(d, part), &k);
    }
}

static linear_operator store_values(device *d, const layout *l, values_args k, amg_precision precision) {
    const csr a = k.a = l->rows;
    const size_t bytes = (size_t)a.entries * precision_bytes(k.precision);
    linear_operator op = {.layout = l, .precision = precision, .stored = k.precision};
    op.borrows_values = op.stored == FP64 && !k.scaling.row;
    op.row_value = op.borrows_values ? a.value : layout_needs_rows(l) ? device_alloc(d, bytes) : NULL;
    if (op.stored == FIXED16) k.shift = op.shift = DEVICE_NEW(d, float, a.rows);
    for (int i = 0; i < LAYOUT_PARTS; i++) store_part(d, &op, i, k);
    if (!op.borrows_values || l->format == FORMAT_SLICES)
        ledger_work(&d->ledger, k.scaling.row ? 2 * (int64_t)a.entries : 0, csr_bytes(a) + (int64_t)bytes);
    if (l->format == FORMAT_LIBRARY)
        op.library = device_library_plan(
            d, &(library_matrix){a.rows, l->columns, a.entries, a.start, a.column, op.row_value, precision});
    return op;
}

linear_operator operator_create(device *d, const layout *l, entry_scaling scaling, amg_precision precision) {
    return store_values(d, l, (values_args){.scaling = scaling, .precision = precision}, precision);
}

linear_operator operator_create_unit(device *d, const layout *l, const double *scale, bool flat,
                                     amg_precision precision) {
    amg_precision stored = precision == FP32 && l->format != FORMAT_LIBRARY ? FIXED16 : precision;
    return store_values(d, l, (values_args){.scaling = {scale, scale}, .precision = stored, .flat = flat},
                        precision);
}

void operator_free(device *d, linear_operator *op) {
    for (int i = 0; i < LAYOUT_PARTS; i++) device_free(d, op->slice_value[i]);
    if (!op->borrows_values) device_free(d, op->row_value);
    device_free(d, op->shift);
    device_library_free(d, &op->library);
    *op = (linear_operator){0};
}

static int sums_of(const update *u) { return u->dot[1] ? 3 : u->dot[0] ? 1 : 0; }

/* Two flops a row for each added term and each dot product, and one if x has a factor.
 * Each vector is read once, however often the update names it. */
static void book_update(device *d, const update *u, amg_local rows, amg_local columns,
                        amg_precision precision) {
    const void *read[] = {u->x.vector,      u->add[0].vector, u->add[1].vector,
                          u->add[2].vector, u->dot[0],        u->dot[1]};
    int64_t flops = (u->x.factor != 1) + (u->dot[1] ? 2 : 0), values = (int64_t)columns + rows;
    for (int i = 1; i < AMG_COUNT(read); i++) {
        if (!read[i]) continue;
        int earlier = 0;
        while (read[earlier] != read[i]) earlier++;
        flops += 2;
        if (earlier == i) values += rows;
    }
    ledger_work(&d->ledger, flops * rows, values * (int64_t)precision_bytes(precision));
}

void vector_combine(device *d, amg_local rows, amg_precision precision, update u, double *sums) {
    device_launch(d, precision == FP64 ? KERNEL_combine_64 : KERNEL_combine_32,
                  with_sums(each(rows), sums, sums_of(&u)), &(apply_args){.u = u});
    book_update(d, &u, rows, rows, precision);
}

static int64_t part_bytes(const layout_part *part, int64_t real) {
    const int64_t index = sizeof(amg_local), half = sizeof(uint16_t), rows = part->rows.count;
    int64_t bytes = part->rows.map ? index * rows : 0;
    if (!part->sliced) return bytes + index * rows + (index + real) * part->entries;
    return bytes + 2 * index * ((rows + SLICE_ROWS - 1) / SLICE_ROWS) +
           (index + SLICE_ROWS * real) * part->strips + SLICE_ROWS * half * part->offset_strips;
}

static void apply_part(device *d, const linear_operator *op, int which, update u, double *sums) {
    static const kernel_id products[][2] = {[FP64] = {KERNEL_row_product_64, KERNEL_slice_product_64},
                                            [FP32] = {KERNEL_row_product_32, KERNEL_slice_product_32},
                                            [FIXED16] = {KERNEL_row_product_16, KERNEL_slice_product_16}};
    const layout *l = op->layout;
    const layout_part *part = &l->part[which];
    apply_args k = {u,
                    part->rows,
                    part->s,
                    l->rows.start,
                    l->rows.column,
                    part->sliced ? op->slice_value[which] : op->row_value,
                    op->shift};
    launch how = with_sums(part->sliced ? each(part->rows.count) : part_teams(d, part), sums, sums_of(&u));
    how.add = which == BORDER;
    device_launch(d, products[op->stored][part->sliced], how, &k);
    int64_t shifts = op->shift ? part->rows.count : 0;
    ledger_work(&d->ledger, 2 * (int64_t)part->entries + 3 * shifts,
                part_bytes(part, (int64_t)precision_bytes(op->stored)) + shifts * (int64_t)sizeof *op->shift);
}

/* The library cannot carry the update, so that takes a second pass. */
static void apply_by_library(device *d, const linear_operator *op, update u, double *sums) {
    const layout *l = op->layout;
    int64_t real = (int64_t)precision_bytes(op->precision);
    device_library_multiply(d, &op->library, u.x.vector);
    ledger_work(&d->ledger, 2 * (int64_t)l->rows.entries,
                part_bytes(&l->part[INTERIOR], real) + real * l->columns + real * l->rows.rows);
    u.x.vector = op->library.y;
    vector_combine(d, l->rows.rows, op->precision, u, sums);
}

void operator_apply(comm *c, const linear_operator *op, update u, double *sums) {
    device *d = c->device;
    const layout *l = op->layout;
    const halo *h = &l->links->halo;
    const size_t real = precision_bytes(op->precision);
    const bool native = l->format != FORMAT_LIBRARY;
    if (native) book_update(d, &u, l->rows.rows, l->columns, op->precision);

    if (l->transposed) {
        if (native)
            apply_part(d, op, BORDER, u, NULL);
        else
            apply_by_library(d, op, u, NULL);
        exchange x = halo_begin_return(c, h, u.y, real);
        if (native) apply_part(d, op, INTERIOR, u, NULL);
        matrix_end_return(c, l->links, &x, u.y, (add_type)op->precision);
        return;
    }
    exchange x = halo_begin(c, h, (void *)u.x.vector, real);
    if (native) apply_part(d, op, INTERIOR, u, sums);
    exchange_end(c, &x);
    if (native)
        apply_part(d, op, BORDER, u, sums);
    else
        apply_by_library(d, op, u, sums);
}
