// Scan and sort.
#include "backend/kokkos/space.hpp"

extern "C" {
#include "backend/cpu/cpu.h"
}

#include <Kokkos_Sort.hpp>
#include <exception>

namespace amgscale {

struct saturating_scan {
    using value_type = int64_t;
    amg_local *values;
    KOKKOS_INLINE_FUNCTION void operator()(amg_local i, int64_t &sum, bool final) const {
        const amg_local value = values[i];
        if (final) values[i] = static_cast<amg_local>(AMG_MIN(sum, INT32_MAX));
        sum += value;
    }
};

} // namespace amgscale

size_t kokkos_scan(void *, amg_local *values, amg_local count, void *work) {
    if (work)
        Kokkos::parallel_scan("amgscale::scan", range_policy(0, count), amgscale::saturating_scan{values});
    return 0;
}

// On a GPU, Kokkos sorts by whole keys, with work space that it takes beside the pool.
// On the host it would sort by comparisons, so the CPU's radix sort serves there.
size_t kokkos_sort(void *state, const uint64_t *from, uint64_t *to, amg_local count, int first_bit,
                   int end_bit, void *work) {
    if constexpr (!on_gpu) {
        space().fence();
        return cpu_sort(state, from, to, count, first_bit, end_bit, work);
    } else {
        if (!work) return 0;
        const array<uint64_t> keys(to, count);
        Kokkos::deep_copy(space(), keys, array<const uint64_t>(from, count));
        try {
            Kokkos::sort(keys);
        } catch (const std::exception &error) {
            fault_abort(
                "out of device memory in Kokkos's sort of %d keys (%s); use more ranks or a smaller problem",
                count, error.what());
        }
        return 0;
    }
}
