#include "matrix/operator.h"

static launch border_teams(const device *d, const layout *l) {
    return teams(d, l->border.entries.rows, csr_mean_length(l->border.entries) / 2);
}

static void store_slices(device *d, linear_operator *op, values_args k) {
    const layout *l = op->layout;
    const amg_local rows = (k.a.rows + SLICE_ROWS - 1) / SLICE_ROWS * SLICE_ROWS;
    k.s = l->s;
    k.kept = l->overlaps ? l->links->space.own : 0;
    k.value = op->value =
        device_alloc(d, ((size_t)l->strips + SPARE_STRIPS) * SLICE_ROWS * precision_bytes(op->stored));
    LAUNCH_WITH(d, slice_values, teams(d, rows, fmin(4, 0.25 * k.a.entries / rows)), &k);
    if (!l->overlaps) return;
    op->border_value = device_alloc(d, (size_t)l->border.entries.entries * precision_bytes(op->precision));
    LAUNCH(d, border_values, border_teams(d, l), k.a, l->border, k.scaling, op->stored, op->precision,
           op->border_value);
}

static linear_operator store_values(device *d, const layout *l, values_args k, amg_precision precision,
                                    bool differences) {
    const csr a = k.a = l->rows;
    const size_t bytes = (size_t)a.entries * precision_bytes(k.precision);
    linear_operator op = {
        .layout = l, .precision = precision, .stored = k.precision, .differences = differences};
    op.borrows_values = l->format != FORMAT_SLICES && op.stored == FP64 && !k.scaling.row;
    if (op.stored == FIXED16 || differences) k.shift = op.shift = DEVICE_NEW(d, float, a.rows);
    k.rows = l->order;
    if (op.borrows_values)
        op.value = a.value;
    else if (l->format == FORMAT_SLICES)
        store_slices(d, &op, k);
    else {
        k.value = op.value = device_alloc(d, bytes);
        LAUNCH_WITH(d, row_values, csr_teams(d, a), &k);
    }
    if (!op.borrows_values)
        ledger_work(&d->ledger, k.scaling.row ? 2 * (int64_t)a.entries : 0, csr_bytes(a) + (int64_t)bytes);
    if (l->format == FORMAT_LIBRARY)
        op.library = device_library_plan(
            d, &(library_matrix){a.rows, l->columns, a.entries, a.start, a.column, op.value, precision});
    return op;
}

linear_operator operator_create(device *d, const layout *l, entry_scaling scaling, amg_precision precision) {
    return store_values(d, l, (values_args){.scaling = scaling, .precision = precision}, precision, false);
}

linear_operator operator_create_rounded(device *d, const layout *l, entry_scaling scaling,
                                        amg_precision stored, amg_precision precision) {
    if (l->format == FORMAT_LIBRARY) stored = precision;
    return store_values(d, l, (values_args){.scaling = scaling, .precision = stored}, precision, false);
}

linear_operator operator_create_unit(device *d, const layout *l, const double *scale, bool flat,
                                     amg_precision precision) {
    amg_precision stored = precision == FP32 && l->format != FORMAT_LIBRARY ? FIXED16 : precision;
    return store_values(d, l, (values_args){.scaling = {scale, scale}, .precision = stored, .flat = flat},
                        precision, false);
}

linear_operator operator_create_narrow(device *d, const layout *l) {
    return store_values(d, l, (values_args){.precision = FP32}, FP32, true);
}

void operator_free(device *d, linear_operator *op) {
    if (!op->borrows_values) device_free(d, op->value);
    device_free(d, op->border_value);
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

static int64_t matrix_bytes(const layout *l, int64_t real) {
    const int64_t index = sizeof(amg_local), half = sizeof(uint16_t), rows = l->rows.rows;
    const int64_t map = l->order.map ? index * rows : 0;
    if (l->format != FORMAT_SLICES) return map + index * rows + (index + real) * l->rows.entries;
    return map + 2 * index * ((rows + SLICE_ROWS - 1) / SLICE_ROWS) +
           (index + SLICE_ROWS * real) * l->strips + SLICE_ROWS * half * l->offset_strips;
}

/* Each entry counts once, so the flops do not depend on what is left to the border. */
static void book_product(device *d, const linear_operator *op, const update *u) {
    const layout *l = op->layout;
    const csr apart = l->border.entries;
    const int64_t index = sizeof(amg_local), real = (int64_t)precision_bytes(op->precision);
    const int64_t shifts = op->shift ? l->rows.rows : 0;
    book_update(d, u, l->rows.rows, l->columns, op->precision);
    ledger_work(&d->ledger, (2 + op->differences) * (int64_t)l->rows.entries + 3 * shifts,
                matrix_bytes(l, (int64_t)precision_bytes(op->stored)) + shifts * (int64_t)sizeof *op->shift +
                    (index + real) * (2 * (int64_t)apart.rows + apart.entries));
}

/* The library cannot carry the update, so that takes a second pass. */
static void multiply_by_library(device *d, const linear_operator *op, update u, double *sums) {
    const layout *l = op->layout;
    int64_t real = (int64_t)precision_bytes(op->precision);
    device_library_multiply(d, &op->library, u.x.vector);
    ledger_work(&d->ledger, 2 * (int64_t)l->rows.entries,
                matrix_bytes(l, real) + real * l->columns + real * l->rows.rows);
    u.x.vector = op->library.y;
    vector_combine(d, l->rows.rows, op->precision, u, sums);
}

static kernel_id product_kernel(const linear_operator *op, bool sliced) {
    static const kernel_id products[][2] = {[FP64] = {KERNEL_row_product_64, KERNEL_slice_product_64},
                                            [FP32] = {KERNEL_row_product_32, KERNEL_slice_product_32},
                                            [FIXED16] = {KERNEL_row_product_16, KERNEL_slice_product_16}};
    static const kernel_id narrow[] = {KERNEL_row_product_narrow, KERNEL_slice_product_narrow};
    static const kernel_id wide[] = {KERNEL_row_product_wide, KERNEL_slice_product_wide};
    if (op->differences) return narrow[sliced];
    return op->precision == FP64 && op->stored == FP32 ? wide[sliced] : products[op->stored][sliced];
}

/* Takes `count` rows from `first` on. Only compressed rows can be taken in parts. */
static void multiply_rows(device *d, const linear_operator *op, update u, double *sums, amg_local first,
                          amg_local count) {
    const layout *l = op->layout;
    const bool sliced = l->format == FORMAT_SLICES;
    const apply_args k = {u, l->order, l->s, l->rows.start, l->rows.column, op->value, op->shift};
    launch how = with_sums(sliced ? each(count) : csr_teams(d, l->rows), sums, sums_of(&u));
    how.first = first;
    how.count = count;
    how.more_follows = l->border.entries.rows > 0;
    device_launch(d, product_kernel(op, sliced), how, &k);
}

static void multiply(device *d, const linear_operator *op, update u, double *sums) {
    if (op->layout->format == FORMAT_LIBRARY)
        multiply_by_library(d, op, u, sums);
    else
        multiply_rows(d, op, u, sums, 0, op->layout->rows.rows);
}

static void add_border(device *d, const linear_operator *op, update u, double *sums) {
    launch how = with_sums(border_teams(d, op->layout), sums, sums_of(&u));
    how.add = true;
    LAUNCH(d, border_product, how, u, op->layout->border, op->precision, op->border_value, op->differences);
}

static void apply_transposed(comm *c, const linear_operator *op, update u) {
    const layout *l = op->layout;
    const column_space *space = &l->links->space;
    exchange x = halo_returning(&l->links->halo, u.y, precision_bytes(op->precision));
    x.overlapped = l->overlaps;
    if (l->overlaps)
        multiply_rows(c->device, op, u, NULL, space->own, space->ghosts);
    else
        multiply(c->device, op, u, NULL);
    exchange_begin(c, &x);
    if (l->overlaps) multiply_rows(c->device, op, u, NULL, 0, space->own);
    matrix_end_return(c, l->links, &x, u.y, (add_type)op->precision);
}

void operator_apply(comm *c, const linear_operator *op, update u, double *sums) {
    device *d = c->device;
    const layout *l = op->layout;
    if (l->format != FORMAT_LIBRARY) book_product(d, op, &u);
    if (l->transposed) {
        apply_transposed(c, op, u);
        return;
    }
    exchange x = halo_filling(&l->links->halo, (void *)u.x.vector, precision_bytes(op->precision));
    x.overlapped = l->overlaps;
    exchange_begin(c, &x);
    if (l->overlaps) multiply(d, op, u, sums);
    exchange_end(c, &x);
    if (l->overlaps)
        add_border(d, op, u, sums);
    else
        multiply(d, op, u, sums);
}
