/* What lets a sparse product be repeated quickly for new values in the same patterns. All functions are
 * local. */
#ifndef AMG_MATRIX_REPLAY_H
#define AMG_MATRIX_REPLAY_H

#include "kernels/product.h"
#include "matrix/matrix.h"

/* Starts zeroed. The first product leaves its pattern here, and the second records where each multiplication
 * goes. */
typedef struct {
    csr pattern; /* without values */
    amg_local *end;
    amg_local room; /* of its arrays, in entries */
    amg_local longest, products;
    amg_local *first;
    uint8_t *place;
    bool is_refused; /* since the rows are too long, or the multiplications too many */
} replay;

/* Keeps the pattern of the product `c`, whose arrays have `room` entries. */
void replay_keep(device *d, replay *r, const matrix *c, amg_local room, double products);

/* Makes the rows of `c`, which are loose, if `r` has a product that it can repeat. */
bool replay_run(device *d, replay *r, product_args factors, matrix *c);

void replay_free(device *d, replay *r);

#endif
