/* How the rows and columns of a matrix are stored for products with vectors. All functions are local. */
#ifndef AMG_MATRIX_LAYOUT_H
#define AMG_MATRIX_LAYOUT_H

#include "kernels/slices.h"
#include "matrix/matrix.h"

typedef enum { FORMAT_ROWS, FORMAT_SLICES, FORMAT_LIBRARY } storage_format;

/* Interior rows need no message. Border rows read ghosts or, in a transpose, belong to other ranks. */
enum { INTERIOR, BORDER, LAYOUT_PARTS };

typedef struct {
    row_set rows;
    amg_local entries;
    bool sliced;
    slices s;
    amg_local strips, offset_strips;
} layout_part;

typedef struct {
    const matrix *links; /* whose halo the products use */
    bool transposed;
    csr rows; /* borrowed; layout_needs_rows() says for how long */
    amg_local columns;
    storage_format format;
    layout_part part[LAYOUT_PARTS];
} layout;

/* For products with `m`. Rows stay compressed where slices would not pay, or if `wanted` says so. */
layout layout_create(device *d, const matrix *m, storage_format wanted);

/* For products with the transpose of `m`, which is connected both ways. `r` is its local transpose. */
layout layout_create_transposed(device *d, const matrix *m, csr r, storage_format wanted);

/* A new list of all rows in the layout's order, or NULL if that is their own. Teams run in step, so they too
 * gain from neighbours of one length. */
amg_local *layout_row_order(device *d, const layout *l);

void layout_free(device *d, layout *l);

/* Whether products read the indices of the compressed rows. If not, only making operators does. */
bool layout_needs_rows(const layout *l);

const char *layout_format_name(const layout *l);

#endif
