// Scan and sort, by CUB.
#include "backend/cuda/state.cuh"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

namespace {

struct saturating_sum {
    __host__ __device__ amg_local operator()(amg_local a, amg_local b) const {
        uint32_t sum = static_cast<uint32_t>(a) + static_cast<uint32_t>(b);
        return sum > INT32_MAX ? INT32_MAX : static_cast<amg_local>(sum);
    }
};

// CUB wants to be told the size of the work space that it asked for.
template <class Call> size_t with_work(void *work, const char *what, Call call) {
    size_t bytes = 0;
    check(call(nullptr, bytes), what);
    if (work) check(call(work, bytes), what);
    return bytes;
}

} // namespace

size_t cuda_scan(void *state, amg_local *values, amg_local count, void *work) {
    return with_work(work, "a scan", [&](void *space, size_t &bytes) {
        return cub::DeviceScan::ExclusiveScan(space, bytes, values, values, saturating_sum(), amg_local(0),
                                              count, state_of(state).stream);
    });
}

size_t cuda_sort(void *state, const uint64_t *from, uint64_t *to, amg_local count, int first_bit, int end_bit,
                 void *work) {
    return with_work(work, "a sort", [&](void *space, size_t &bytes) {
        return cub::DeviceRadixSort::SortKeys(space, bytes, from, to, count, first_bit, end_bit,
                                              state_of(state).stream);
    });
}
