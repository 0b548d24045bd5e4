/* Products with a vector as trials. */
#ifndef AMG_PROBE_PRODUCTS_H
#define AMG_PROBE_PRODUCTS_H

#include "probe/samples.h"

typedef struct {
    comm *comm;
    const linear_operator *op;
    const product_sample *sample;
} own_product;

/* Local. Our product, with its exchange, as a trial. */
trial product_trial(own_product *p);
void issue_own_product(void *product);

/* Collective. Times our product on each rank by itself, with the bytes that the ledger books for it. */
measurement *measure_own_product(bench *b, const char *variant, const linear_operator *op,
                                 const product_sample *s);

/* Local. `a` with other values, for the back end's sparse library. */
library_matrix as_library_matrix(csr a, amg_local columns, void *value, amg_precision precision);

/* Collective. Times the library's product and counts its allocations. `afresh` plans it anew in each call. */
measurement *measure_library_product(bench *b, const char *variant, library_matrix a, const product_sample *s,
                                     bool afresh);

/* Collective over `c`. A level's matrix with a unit diagonal, as the cycle takes it, and a sample for it. */
typedef struct {
    double *scale; /* device */
    layout layout;
    product_sample sample;
} scaled_level;

scaled_level scaled_level_create(comm *c, const matrix *a);
void scaled_level_free(device *d, scaled_level *level);

/* In the formats of --precision double and mixed. */
static inline const char *precision_word(amg_precision precision) {
    return precision == FP64 ? "double" : "mixed";
}
static inline phrase in_precision(const char *variant, amg_precision precision) {
    return phrase_of("%s, %s", variant, precision_word(precision));
}

#endif
