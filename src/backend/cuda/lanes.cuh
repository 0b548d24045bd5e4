// What the GPU back end's kernels ask of a vendor, here of NVIDIA. kernels/warps.h and kernels/one_thread.h
// have the contracts.
#ifndef AMG_BACKEND_CUDA_LANES_CUH
#define AMG_BACKEND_CUDA_LANES_CUH

#include "backend/cuda/signals.cuh"

constexpr int warp_lanes = 32;
using warp_mask = unsigned;

// From Hopper on, a kernel's blocks are placed while the kernel before it drains, and wait here for its
// results. That hides the gap between two kernels. Every kernel given to start() begins with it.
AMG_KERNEL void follow_previous_kernel() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// Passes over the remaining rounds of an unrolled loop.
#define SKIP_THE_REST break

#define READ_ONCE(address) __ldcs(address)
AMG_KERNEL void prefetch(const void *address) { asm volatile("prefetch.global.L2 [%0];" ::"l"(address)); }
AMG_KERNEL void prefetch_near(const void *address) {
    asm volatile("prefetch.global.L1 [%0];" ::"l"(address));
}

// Every lane of the warp calls these two. The first gives a team's `members`.
AMG_KERNEL warp_mask warp_members(bool takes_part) { return __ballot_sync(~0U, takes_part); }
AMG_KERNEL double warp_read_above(double value, int step) { return __shfl_down_sync(~0U, value, step); }

AMG_KERNEL warp_mask warp_ballot(amg_team t, bool flag) {
    return __ballot_sync(static_cast<warp_mask>(t.members), flag);
}

AMG_KERNEL int lanes_in(warp_mask lanes) { return __popc(lanes); }

AMG_KERNEL void team_sync(amg_team t) {
    if (t.width > 1) __syncwarp(static_cast<warp_mask>(t.members));
}

#define AMG_TEAM_INSTRUCTIONS

AMG_KERNEL uint32_t team_read(amg_team t, uint32_t value, int lane) {
    return t.width == 1 ? value : __shfl_sync(static_cast<warp_mask>(t.members), value, lane, t.width);
}

AMG_KERNEL bool team_any(amg_team t, bool flag) {
    return t.width == 1 ? flag : __any_sync(static_cast<warp_mask>(t.members), flag);
}

AMG_KERNEL bool block_any(amg_block, bool flag) { return __syncthreads_or(flag); }

AMG_KERNEL amg_local atomic_read(const amg_local *slot) {
    return *static_cast<const volatile amg_local *>(slot);
}

#endif
