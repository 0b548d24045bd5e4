// An experiment: the sliced product, with each warp staging its slice in shared memory, one tile ahead of
// its use. kernels/slices.h has the format.
#include "backend/cuda/parts.cuh"
#include "backend/gpu/lanes.cuh"
#include "backend/gpu/launch.cuh"
#include "kernels/apply.h"

#include <cuda_pipeline_primitives.h>

namespace {

constexpr int block_warps = 4;
constexpr int piece_bytes = 16; // the widest asynchronous copy; every strip starts at a multiple of it

template <class Value> struct alignas(piece_bytes) tile {
    static constexpr int strips = sizeof(Value) == 8 ? 8 : 16;
    Value value[strips * SLICE_ROWS];
    uint16_t offset[strips * SLICE_ROWS]; // the first plane; few slices have a second
};

template <bool Asynchronous, class Item>
__device__ __forceinline__ void stage(Item *to, const Item *from, int strips, int lane) {
    constexpr int items = piece_bytes / sizeof(Item);
    for (int at = lane * items; at < strips * SLICE_ROWS; at += warp_lanes * items)
        if (Asynchronous)
            __pipeline_memcpy_async(to + at, from + at, piece_bytes);
        else
            *reinterpret_cast<int4 *>(to + at) = *reinterpret_cast<const int4 *>(from + at);
}

// Lanes past the last row help to stage, but multiply nothing.
template <bool Asynchronous, class Real, class Value>
__device__ __forceinline__ Real slice_sum(const apply_args &k, int slice, int lane, amg_local row) {
    __shared__ tile<Value> of_block[block_warps][2];
    tile<Value> *tiles = of_block[threadIdx.x / warp_lanes];
    constexpr int strips = tile<Value>::strips;
    const amg_local strip = k.s.start[slice], width = k.s.start[slice + 1] - strip;
    const amg_local stored = k.s.offset_start[slice + 1] - k.s.offset_start[slice];
    const Value *value = static_cast<const Value *>(k.value) + static_cast<size_t>(strip) * SLICE_ROWS;
    const uint16_t *offset = k.s.offset + static_cast<size_t>(k.s.offset_start[slice]) * SLICE_ROWS;
    const uint16_t *rest = offset + width * SLICE_ROWS; // the second plane, or the pages
    const offset_kind kind = kind_of_slice(width, stored);
    const Real *x = static_cast<const Real *>(k.u.x.vector);

    auto fetch = [&](amg_local first) {
        tile<Value> &t = tiles[first / strips % 2];
        const int count = min(strips, width - first);
        stage<Asynchronous>(t.value, value + first * SLICE_ROWS, count, lane);
        if (stored) stage<Asynchronous>(t.offset, offset + first * SLICE_ROWS, count, lane);
        if (Asynchronous) __pipeline_commit();
    };
    Real sum = 0;
    fetch(0);
    for (amg_local first = 0; first < width; first += strips) {
        fetch(first + strips);
        if (Asynchronous) __pipeline_wait_prior(1);
        __syncwarp();
        const tile<Value> &t = tiles[first / strips % 2];
        const int count = row < 0 ? 0 : min(strips, width - first);
#pragma unroll 4
        for (int j = 0; j < count; j++) {
            const int at = j * SLICE_ROWS + lane;
            const uint32_t low = stored ? t.offset[at] : static_cast<uint32_t>(row);
            uint32_t column = kind == PAGED ? paged_column(rest, low) : k.s.base[strip + first + j] + low;
            if (kind == TWO_PLANES) column += static_cast<uint32_t>(rest[first * SLICE_ROWS + at]) << 16;
            sum += static_cast<Real>(t.value[at]) * x[column];
        }
        __syncwarp();
    }
    return sum;
}

template <bool Asynchronous, amg_precision Stored>
__global__ void __launch_bounds__(block_warps *warp_lanes) tiled_product(apply_args k) {
    follow_previous_kernel();
    const amg_local p = blockIdx.x * blockDim.x + threadIdx.x, slice = p / SLICE_ROWS, lane = p % SLICE_ROWS;
    if (p - lane >= k.rows.count) return;
    const amg_local i = p < k.rows.count ? row_at(k.rows, p) : -1;
    double unused[AMG_SUMS] = {};
    if constexpr (Stored == FP64) {
        const double sum = slice_sum<Asynchronous, double, double>(k, slice, lane, i);
        if (i >= 0) finish_row_64(k.u, i, start_row_64(k, i), sum, unused);
    } else {
        const float sum = slice_sum<Asynchronous, float, int16_t>(k, slice, lane, i);
        if (i >= 0) finish_row_16(k.u, i, start_row_16(k, i), in_units_16(sum), unused);
    }
}

template <bool Asynchronous, amg_precision Stored>
int launch_tiled(void *state, const launch *how, const void *args) {
    constexpr int threads = block_warps * warp_lanes;
    start(state_of(state), "tiled_product", tiled_product<Asynchronous, Stored>,
          (how->count + threads - 1) / threads, threads, 0, *static_cast<const apply_args *>(args));
    return 1;
}

} // namespace

void cuda_use_tiles(kernel_launcher **kernels, bool asynchronous) {
    kernels[KERNEL_slice_product_64] = asynchronous ? launch_tiled<true, FP64> : launch_tiled<false, FP64>;
    kernels[KERNEL_slice_product_16] =
        asynchronous ? launch_tiled<true, FIXED16> : launch_tiled<false, FIXED16>;
}
