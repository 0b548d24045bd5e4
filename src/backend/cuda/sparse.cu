// Products with a vector by cuSPARSE.
#include "backend/cuda/state.cuh"

#include <cusparse.h>

namespace {

// The default algorithm does not repeat bit for bit.
constexpr cusparseSpMVAlg_t algorithm = CUSPARSE_SPMV_CSR_ALG2;
constexpr cusparseOperation_t plain = CUSPARSE_OPERATION_NON_TRANSPOSE;

constexpr double double_factors[2] = {1, 0};
constexpr float float_factors[2] = {1, 0};

struct product_plan {
    cusparseSpMatDescr_t a;
    cusparseDnVecDescr_t x, y;
    cudaDataType type;
    const void *one, *zero;
};

void check(cusparseStatus_t status, const char *what) {
    if (status != CUSPARSE_STATUS_SUCCESS)
        fault_abort("cuSPARSE failed in %s: %s", what, cusparseGetErrorString(status));
}

cusparseHandle_t handle_of(void *state) {
    cuda_state &s = state_of(state);
    if (!s.sparse) {
        check(cusparseCreate(&s.sparse), "cusparseCreate");
        check(cusparseSetStream(s.sparse, s.stream), "cusparseSetStream");
    }
    return s.sparse;
}

void *plan_product(void *state, const library_matrix *a, void *x, void *y, size_t *work_bytes) {
    product_plan *p = new product_plan();
    if (a->precision == FP64)
        p->type = CUDA_R_64F, p->one = double_factors, p->zero = double_factors + 1;
    else
        p->type = CUDA_R_32F, p->one = float_factors, p->zero = float_factors + 1;
    check(cusparseCreateCsr(&p->a, a->rows, a->columns, a->entries, a->start, a->column, a->value,
                            CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, p->type),
          "cusparseCreateCsr");
    check(cusparseCreateDnVec(&p->x, a->columns, x, p->type), "cusparseCreateDnVec");
    check(cusparseCreateDnVec(&p->y, a->rows, y, p->type), "cusparseCreateDnVec");
    check(cusparseSpMV_bufferSize(handle_of(state), plain, p->one, p->a, p->x, p->zero, p->y, p->type,
                                  algorithm, work_bytes),
          "cusparseSpMV_bufferSize");
    return p;
}

void prepare([[maybe_unused]] void *state, [[maybe_unused]] void *plan, [[maybe_unused]] void *work) {
#if CUDART_VERSION >= 12040
    const product_plan *p = static_cast<product_plan *>(plan);
    check(cusparseSpMV_preprocess(handle_of(state), plain, p->one, p->a, p->x, p->zero, p->y, p->type,
                                  algorithm, work),
          "cusparseSpMV_preprocess");
#endif
}

void multiply(void *state, void *plan, const void *x, void *work) {
    const product_plan *p = static_cast<product_plan *>(plan);
    check(cusparseDnVecSetValues(p->x, const_cast<void *>(x)), "cusparseDnVecSetValues");
    check(cusparseSpMV(handle_of(state), plain, p->one, p->a, p->x, p->zero, p->y, p->type, algorithm, work),
          "cusparseSpMV");
}

void free_plan(void *plan) {
    const product_plan *p = static_cast<product_plan *>(plan);
    check(cusparseDestroySpMat(p->a), "cusparseDestroySpMat");
    check(cusparseDestroyDnVec(p->x), "cusparseDestroyDnVec");
    check(cusparseDestroyDnVec(p->y), "cusparseDestroyDnVec");
    delete p;
}

} // namespace

void cuda_add_sparse_library(backend *b) {
    b->library_plan = plan_product;
    b->library_prepare = prepare;
    b->library_multiply = multiply;
    b->library_free = free_plan;
}

void cuda_close_sparse_library(cuda_state &s) {
    if (s.sparse) check(cusparseDestroy(s.sparse), "cusparseDestroy");
}
