/* A Kokkos tool that prints the label of each parallel region. */
#include <stdint.h>
#include <stdio.h>

#define HOOK(kind)                                                                                           \
    void kokkosp_begin_parallel_##kind(const char *label, uint32_t device, uint64_t *id) {                   \
        (void)device, *id = 0;                                                                               \
        fprintf(stderr, "label %s\n", label);                                                                \
    }

HOOK(for)
HOOK(reduce)
HOOK(scan)
