// The entries of backend/experiments.h.
#ifndef AMG_BACKEND_CUDA_EXPERIMENTS_CUH
#define AMG_BACKEND_CUDA_EXPERIMENTS_CUH

#include "backend/cuda/state.cuh"

extern "C" {
#include "backend/experiments.h"
}

// blas.cu
bool cuda_open_blas(void *state, fault *why);
void cuda_dots_one_by_one(void *state, const dot_products *p);
void cuda_dots_as_product(void *state, const dot_products *p);

// sparse.cu
void cuda_multiply_afresh(void *state, const library_matrix *a, void *x, void *y);

// tiles.cu
void cuda_use_tiles(kernel_launcher **kernels, bool asynchronous);

#endif
