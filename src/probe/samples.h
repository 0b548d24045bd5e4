/* What the experiments work on: the levels of the run's problem, and vectors whose products the host knows.
 */
#ifndef AMG_PROBE_SAMPLES_H
#define AMG_PROBE_SAMPLES_H

#include "amg/amg.h"
#include "probe/bench.h"

/* Collective over `c`, and ends in agreement. The problem of the options, divided among the ranks of `c`. */
linear_system sample_system(bench *b, comm *c);

/* Collective over `c`. Sets up AMG for that problem, and visits each level while it has its fp64 matrices. */
typedef void level_visitor(bench *b, comm *c, const level_view *level, void *context);
void visit_levels(bench *b, comm *c, level_visitor *visit, void *context);

static inline phrase level_item(const level_view *level) { return phrase_of("level %d", level->index); }

/* The rest is local. Sample values look random, lie in [-0.5, 0.5], and are exact in fp32. */
static inline double sample_value(amg_global index) { return (float)(hash_fraction((amg_key)index) - 0.5); }

/* Host: the `count` values from `first` on. */
double *sample_values(amg_global first, size_t count);

/* A new device array with a copy of the host's. */
void *upload_array(device *d, const void *items, size_t count, size_t size);

/* A copy on the host, times `scale` (device; optional) on both sides. It has no rows after a fault. */
csr download_matrix(device *d, csr a, amg_local columns, const double *scale);
void host_matrix_free(csr *a);

/* y = A x or A^T x on the host. `y` starts zeroed. */
void host_multiply(csr a, bool transposed, const double *x, double *y);

/* The vectors of a product with a matrix as download_matrix() gives it, or with its transpose. */
typedef struct {
    amg_local inputs, outputs;
    double *x, *expected; /* host */
    void *input[2];       /* device: x in fp64 and in fp32 */
    void *output;         /* device */
} product_sample;

product_sample product_sample_create(device *d, const matrix *a, const double *scale, bool transposed);
void product_sample_free(device *d, product_sample *s);

#endif
