/* The kernels that the CPU has its own versions of. The emulated back end runs the plain ones, and the tests
 * hold each against the other. */
#ifndef AMG_BACKEND_CPU_TUNED_H
#define AMG_BACKEND_CPU_TUNED_H

#include "backend/cpu/cpu.h"

/* The loader picks the widest vectors that the processor has. Elsewhere the compiler's flags decide, and
 * under AddressSanitizer, where each version takes long to compile and none is fast. */
#if defined(__x86_64__) && defined(__GLIBC__) && defined(__has_attribute) && !defined(__SANITIZE_ADDRESS__)
#if __has_attribute(target_clones)
#define VECTORISED __attribute__((target_clones("avx512f", "avx2", "default")))
#endif
#endif
#ifndef VECTORISED
#define VECTORISED
#endif

/* Asks for `bytes` from this byte of an array on, which may lie past its end. The processor's own prefetcher
 * loses track of a kernel's many streams. */
static inline __attribute__((always_inline)) void fetch_early(const void *array, size_t first, size_t bytes) {
    enum { CACHE_LINE = 64 };
    for (size_t done = 0; done < bytes; done += CACHE_LINE)
        __builtin_prefetch((const char *)array + first + done);
}

/* The same for `count` items, AHEAD bytes beyond item `at`. */
enum { AHEAD = 2048 };
#define FETCH_AHEAD(array, at, count)                                                                        \
    fetch_early(array, (size_t)(at) * sizeof *(array) + AHEAD, (count) * sizeof *(array))

/* slices.c */
kernel_launcher cpu_slice_product_64, cpu_slice_product_32, cpu_slice_product_16, cpu_slice_product_narrow,
    cpu_slice_product_wide;

kernel_launcher cpu_row_product_64, cpu_row_product_32, cpu_row_product_16, cpu_row_product_narrow,
    cpu_row_product_wide;

/* product.c */
kernel_launcher cpu_product_count, cpu_product_fill;

#endif
