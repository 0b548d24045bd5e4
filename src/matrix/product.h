/* Products of distributed sparse matrices. Results are not connected, and may have unused ghosts. */
#ifndef AMG_MATRIX_PRODUCT_H
#define AMG_MATRIX_PRODUCT_H

#include "matrix/replay.h"

typedef struct {
    bool sorted;             /* put each row in the order of its local columns */
    const amg_local *wanted; /* optional CSR starts: rows that are empty there stay empty */
    const amg_local *order;  /* optional: all rows of A, with alike ones side by side */
    replay *again;           /* optional, if it is repeated with the same columns in the same order */
} product_options;

/* Collective. A B, where `a` is connected and the rows of `b` are divided like its columns.
 * The result's rows may be loose, but those of `a` and `b` may not. */
matrix matrix_multiply(comm *c, const matrix *a, const matrix *b, product_options how);

/* Collective. Puts behind the rows of `b`, which is not connected, those that are ghosts in the halo. */
void matrix_widen(comm *c, matrix *b, const halo *h);

/* Collective, for several ranks. The row of each ghost of the square, connected `a`. The columns are global,
 * and in a new array `*global`. */
csr matrix_fetch_ghost_rows(comm *c, const matrix *a, amg_global **global);

/* Local. A B, where `b` has a row for each column of `a`, and may be loose. */
matrix matrix_multiply_widened(device *d, csr a, const matrix *b, product_options how);

/* Local. Puts loose rows end to end. */
void matrix_tighten(device *d, matrix *m);

/* Collective. P' B, where `p` is connected both ways, `r` is the transpose of its own rows, and the rows
 * of `b` are divided like those of `p`, and may be loose. Frees `b`. Each rank multiplies what it has, and
 * sends the finished parts of other ranks' rows to their owners: these are fewer than the rows of B that the
 * owners would fetch. */
matrix matrix_multiply_transposed(comm *c, const matrix *p, csr r, matrix *b, replay *again);

#endif
