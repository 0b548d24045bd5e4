// The table of experiments, and the one in which copies and kernels overlap.
#include "backend/cuda/experiments.cuh"

namespace {

constexpr int block_threads = 256;

__global__ void count_up_values(double *values, size_t count, int steps) {
    size_t i = static_cast<size_t>(blockIdx.x) * block_threads + threadIdx.x;
    if (i >= count) return;
    double value = values[i];
    for (int step = 0; step < steps; step++) value += 1;
    values[i] = value;
}

void count_up_on(cudaStream_t stream, double *values, size_t count, int steps) {
    count_up_values<<<count / block_threads + 1, block_threads, 0, stream>>>(values, count, steps);
    check(cudaGetLastError(), "count_up");
}

void count_up(void *state, double *values, size_t count, int steps) {
    count_up_on(state_of(state).stream, values, count, steps);
}

enum { UPLOAD, KERNEL, DOWNLOAD, STAGES };

void issue_stage(const cuda_state &s, const round_trip &trip, int part, int stage) {
    const size_t first = trip.count * part / trip.parts, count = trip.count * (part + 1) / trip.parts - first;
    const size_t bytes = count * sizeof(double);
    cudaStream_t stream = s.sides[part].stream;
    double *work = trip.work + first;
    if (stage == UPLOAD)
        check(cudaMemcpyAsync(work, trip.from + first, bytes, cudaMemcpyHostToDevice, stream), "an upload");
    else if (stage == KERNEL)
        count_up_on(stream, work, count, trip.steps);
    else
        check(cudaMemcpyAsync(trip.to + first, work, bytes, cudaMemcpyDeviceToHost, stream), "a download");
}

void make_round_trip(void *state, const round_trip *trip) {
    cuda_state &s = state_of(state);
    cuda_fork(s, trip->parts);
    for (int i = 0; i < STAGES * trip->parts; i++)
        if (trip->by_stage)
            issue_stage(s, *trip, i % trip->parts, i / trip->parts);
        else
            issue_stage(s, *trip, i / STAGES, i % STAGES);
    cuda_join(s, trip->parts);
}

} // namespace

const backend_experiments cuda_experiments = {
    cuda_open_blas, cuda_dots_one_by_one, cuda_dots_as_product, cuda_multiply_afresh,
    count_up,       make_round_trip,      cuda_use_tiles};
