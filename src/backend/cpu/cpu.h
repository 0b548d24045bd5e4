/* The CPU back end: one thread a rank, on host memory. */
#ifndef AMG_BACKEND_CPU_CPU_H
#define AMG_BACKEND_CPU_CPU_H

#include "backend/backend.h"

bool cpu_open(backend *b, node_place place);

/* These use no state, so the emulated back end builds on them. */
extern kernel_launcher *const cpu_kernels[KERNEL_COUNT];
size_t cpu_scan(void *state, amg_local *values, amg_local count, void *work);
size_t cpu_sort(void *state, const uint64_t *from, uint64_t *to, amg_local count, int first_bit, int end_bit,
                void *work);

enum { CPU_FAST_SCRATCH = 32 << 10 };

static inline void store_sums(const launch *how, const double *sums) {
    for (int i = 0; i < how->sum_count && i < AMG_SUMS; i++)
        how->sums[i] = sums[i] + (how->add ? how->sums[i] : 0);
}

#endif
