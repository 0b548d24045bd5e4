// Starts a kernel on the back end's queue.
#ifndef AMG_BACKEND_CUDA_LAUNCH_CUH
#define AMG_BACKEND_CUDA_LAUNCH_CUH

#include "backend/cuda/state.cuh"

// From Hopper on, a kernel's blocks are placed while the kernel before it drains, and wait here for its
// results. That hides the gap between two kernels. Every kernel given to start() begins with it.
__device__ __forceinline__ void follow_previous_kernel() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

template <class... Parameters, class... Arguments>
void start(const cuda_state &s, const char *name, void (*kernel)(Parameters...), int blocks, int threads,
           size_t shared, const Arguments &...arguments) {
    cudaLaunchAttribute early = {cudaLaunchAttributeProgrammaticStreamSerialization};
    early.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config = {dim3(blocks), dim3(threads), shared, s.stream, &early, s.starts_early};
    check(cudaLaunchKernelEx(&config, kernel, arguments...), name);
}

#endif
