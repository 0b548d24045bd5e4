/* Products with vectors in each format, products of matrices and transposes, on rows of awkward lengths. */
#include "matrix/product.h"
#include "probe/kernels/checks.h"
#include "probe/samples.h"

#include <stdlib.h>

/* Row i has lengths[i % kinds] entries, spread evenly over the `reach` columns from i on. */
typedef struct {
    const char *name;
    amg_local rows, reach;
    bool scattered; /* or else all rows of a length have one pattern */
    int kinds;
    amg_local lengths[16];
} row_shape;

/* The first four take slices with no, one and two planes of offsets, and with pages. The last stays
 * compressed on a GPU. */
static const row_shape SHAPES[] = {
    {"band", 2053, 40, false, 1, {5}},
    {"ragged rows", 1061, 900, true, 7, {9, 0, 1, 12, 3, 4, 17}},
    {"distant columns", 515, 700000, true, 3, {6, 2, 7}},
    {"distant clusters", 515, 700000, false, 3, {6, 5, 6}},
    {"long rows", 37, 9000, true, 14, {31, 0, 32, 33, 1, 63, 64, 65, 127, 129, 257, 2, 1025, 4099}}};

/* Its values are positive, and below 1 as FIXED16 needs. */
static matrix make_matrix(device *d, const row_shape *s) {
    const amg_local columns = s->rows + s->reach;
    csr a = {s->rows, 0, HOST_NEW(amg_local, s->rows + 1)};
    for (amg_local i = 0; i < a.rows; i++) a.entries = a.start[i + 1] = a.start[i] + s->lengths[i % s->kinds];
    a.column = HOST_NEW(amg_local, a.entries);
    a.value = HOST_NEW(double, a.entries);
    for (amg_local i = 0; i < a.rows; i++)
        for (amg_local e = a.start[i]; e < a.start[i + 1]; e++) {
            const amg_local step = s->reach / row_length(a, i);
            const amg_local aside = s->scattered ? (amg_local)(hash_key((amg_key)e) % (uint64_t)step) : 0;
            a.column[e] = i + (e - a.start[i]) * step + aside;
            a.value[e] = 0.5 + 0.9 * sample_value(e);
        }
    const matrix m = {.rows = {a.rows, a.entries,
                               upload_array(d, a.start, (size_t)a.rows + 1, sizeof *a.start),
                               upload_array(d, a.column, (size_t)a.entries, sizeof *a.column),
                               upload_array(d, a.value, (size_t)a.entries, sizeof *a.value)},
                      .space = {.own = columns, .total = columns}};
    host_matrix_free(&a);
    return m;
}

/* Device: positive reals that are exact in fp32. */
static void *make_vector(device *d, amg_local count, amg_precision precision) {
    void *values = host_alloc((size_t)count, precision_bytes(precision));
    for (amg_local i = 0; i < count; i++)
        store_real(values, precision, (size_t)i, (float)(0.6 + 0.5 * sample_value(i)));
    void *vector = upload_array(d, values, (size_t)count, precision_bytes(precision));
    free(values);
    return vector;
}

/* With and without sums, which are different kernels on a GPU. Frees the operator. */
static void apply(comm *c, linear_operator op, evidence *e) {
    device *d = c->device;
    const amg_local rows = op.layout->rows.rows;
    void *x = make_vector(d, op.layout->columns, op.precision), *y = make_vector(d, rows, op.precision);
    operator_apply(c, &op, (update){.x = {x, 2}, .add = {{y, 3}}, .y = y}, NULL);
    note_reals(e, d, y, op.precision, (size_t)rows);
    operator_apply(c, &op, (update){.x = {x, 1}, .add = {{y, 1}, {x, 2}}, .y = y, .dot = {x, x}}, d->sums);
    note_reals(e, d, y, op.precision, (size_t)rows);
    note_reals(e, d, d->sums, FP64, AMG_SUMS);
    device_free(d, x);
    device_free(d, y);
    operator_free(d, &op);
}

static void multiply_vectors(comm *c, const row_shape *shape, amg_precision vectors, evidence *e) {
    device *d = c->device;
    matrix a = make_matrix(d, shape);
    double *scale = make_vector(d, a.space.own, FP64);
    for (storage_format format = FORMAT_ROWS; format <= FORMAT_SLICES; format++) {
        layout l = layout_create(d, &a, format);
        apply(c, operator_create(d, &l, (entry_scaling){scale, scale}, vectors), e);
        if (vectors == FP32) {
            apply(c, operator_create_narrow(d, &l), e);
            apply(c, operator_create_unit(d, &l, scale, false, FP32), e);
        } else {
            apply(c, operator_create_rounded(d, &l, (entry_scaling){scale, scale}, FP32, FP64), e);
        }
        layout_free(d, &l);
    }
    device_free(d, scale);
    matrix_free(d, &a);
}

static void multiply_fp64(comm *c, const void *shape, evidence *e) { multiply_vectors(c, shape, FP64, e); }

static void multiply_fp32(comm *c, const void *shape, evidence *e) { multiply_vectors(c, shape, FP32, e); }

static void note_rows(evidence *e, device *d, csr a) {
    note_exact(e, d, a.start, ((size_t)a.rows + 1) * sizeof *a.start);
    note_exact(e, d, a.column, (size_t)a.entries * sizeof *a.column);
    note_reals(e, d, a.value, FP64, (size_t)a.entries);
}

/* Returns the product of the second turn, which is a replay unless the rows are too long. */
static matrix note_product(evidence *e, device *d, csr a, const matrix *b) {
    replay again = {0};
    matrix product = {0};
    for (int turn = 0; turn < 2; turn++) {
        matrix_free(d, &product);
        product = matrix_multiply_widened(d, a, b, (product_options){.sorted = true, .again = &again});
        matrix_tighten(d, &product);
        note_rows(e, d, product.rows);
    }
    replay_free(d, &again);
    return product;
}

/* A A' has long rows of A and short ones of B. In (A A') A both are long, and the tables outgrow fast memory.
 */
static void multiply_matrices(comm *c, const void *sample, evidence *e) {
    const row_shape *shape = sample;
    device *d = c->device;
    matrix a = make_matrix(d, shape);
    matrix transpose = {.rows = csr_transpose(d, a.rows, a.space.own),
                        .space = {.own = shape->rows, .total = shape->rows}};
    note_rows(e, d, transpose.rows);
    matrix square = note_product(e, d, a.rows, &transpose);
    square.rows.rows = AMG_MIN(square.rows.rows, 3);
    square.rows.entries = device_read_local(d, square.rows.start + square.rows.rows);
    matrix cube = note_product(e, d, square.rows, &a);
    matrix_free(d, &cube);
    matrix_free(d, &square);
    matrix_free(d, &transpose);
    matrix_free(d, &a);
}

void check_products(checker *k) {
    stage_begin(k, "products", "Do the sparse products work?", "rows");
    for (int i = 0; i < AMG_COUNT(SHAPES); i++) {
        row_shape s = SHAPES[i];
        s.rows *= k->scale * k->scale;
        check_run(k, (check){s.name, "times fp64 vectors, in each format", s.rows, multiply_fp64, &s, 1e-12});
        check_run(k, (check){s.name, "times fp32 vectors, in each format", s.rows, multiply_fp32, &s, 2e-5});
        check_run(k, (check){s.name, "transposed, and times a matrix", s.rows, multiply_matrices, &s, 1e-12});
    }
    stage_end(k);
}
