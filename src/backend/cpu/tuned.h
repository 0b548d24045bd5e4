/* The kernels that the CPU has its own versions of. The emulated back end runs the plain ones, and the tests
 * hold each against the other. */
#ifndef AMG_BACKEND_CPU_TUNED_H
#define AMG_BACKEND_CPU_TUNED_H

#include "backend/cpu/cpu.h"

/* The loader picks the widest vectors that the processor has. Elsewhere the compiler's flags decide. */
#if defined(__x86_64__) && defined(__GLIBC__) && defined(__has_attribute)
#if __has_attribute(target_clones)
#define VECTORISED __attribute__((target_clones("avx512f", "avx2", "default")))
#endif
#endif
#ifndef VECTORISED
#define VECTORISED
#endif

/* slices.c */
kernel_launcher cpu_slice_product_64, cpu_slice_product_32, cpu_slice_product_16;

kernel_launcher cpu_row_product_64, cpu_row_product_32, cpu_row_product_16;

/* product.c */
kernel_launcher cpu_product_count, cpu_product_fill;

#endif
