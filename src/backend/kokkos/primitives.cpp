// Scan and sort. Kokkos's own sort is not stable, and allocates.
#include "backend/kokkos/space.hpp"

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

constexpr int digit_bits = 6, digits = 1 << digit_bits, chunk_keys = 128;

// One pass of a radix sort. A thread takes a chunk of keys in order: first to count its digits and, once the
// counts of all chunks are scanned, to place them.
struct radix_pass {
    const uint64_t *from;
    uint64_t *to;    // null while counting
    amg_local *next; // by digit, then by chunk
    amg_local count, chunks;
    int bit;
    uint64_t mask;

    KOKKOS_INLINE_FUNCTION void operator()(amg_local chunk) const {
        const amg_local first = chunk * chunk_keys, end = AMG_MIN(first + chunk_keys, count);
        for (int digit = 0; !to && digit < digits; digit++) next[digit * chunks + chunk] = 0;
        for (amg_local i = first; i < end; i++) {
            const amg_local position = next[(from[i] >> bit & mask) * chunks + chunk]++;
            if (to) to[position] = from[i];
        }
    }
};

} // namespace amgscale

size_t kokkos_scan(void *, amg_local *values, amg_local count, void *work) {
    if (work)
        Kokkos::parallel_scan("amgscale::scan", range_policy(0, count), amgscale::saturating_scan{values});
    return 0;
}

size_t kokkos_sort(void *state, const uint64_t *from, uint64_t *to, amg_local count, int first_bit,
                   int end_bit, void *work) {
    using namespace amgscale;
    const amg_local chunks = divide_up(count, chunk_keys);
    int passes = divide_up(end_bit - first_bit, digit_bits);
    const size_t spare_keys = passes > 1 ? count : 0;
    for (int bit = first_bit; work && bit < end_bit; bit += digit_bits) {
        auto *spare = static_cast<uint64_t *>(work);
        auto *next = reinterpret_cast<amg_local *>(spare + spare_keys);
        radix_pass pass = {
            from, nullptr, next, count, chunks, bit, (1U << AMG_MIN(digit_bits, end_bit - bit)) - 1};
        Kokkos::parallel_for("amgscale::sort_count", range_policy(0, chunks), pass);
        kokkos_scan(state, next, digits * chunks, work);
        from = pass.to = --passes % 2 ? spare : to;
        Kokkos::parallel_for("amgscale::sort_place", range_policy(0, chunks), pass);
    }
    return spare_keys * sizeof *to + sizeof(amg_local) * digits * chunks;
}
