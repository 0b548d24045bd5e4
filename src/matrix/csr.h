/* One rank's compressed rows in device memory. All functions are local. */
#ifndef AMG_MATRIX_CSR_H
#define AMG_MATRIX_CSR_H

#include "backend/device.h"
#include "kernels/kernel.h"

/* A matrix is made in two steps: write each row's length into `start`, then let csr_make_room() turn the
 * lengths into starts and allocate the entries. */
csr csr_begin(device *d, amg_local rows);
void csr_make_room(device *d, csr *a, bool with_values);
void csr_free(device *d, csr *a);

static inline double csr_mean_length(csr a) { return a.rows ? (double)a.entries / a.rows : 0; }

static inline int64_t csr_bytes(csr a) {
    return (int64_t)sizeof(amg_local) * a.rows +
           (int64_t)(sizeof(amg_local) + (a.value ? sizeof(double) : 0)) * a.entries;
}

/* A team for each row, wide enough to leave each lane a few entries. */
launch csr_teams(const device *d, csr a);

/* Each row of the result is in column order. */
csr csr_transpose(device *d, csr a, amg_local columns);

#endif
