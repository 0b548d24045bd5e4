// What the files of the Kokkos back end share. All work goes to the default instance of the default space.
#ifndef AMG_BACKEND_KOKKOS_SPACE_HPP
#define AMG_BACKEND_KOKKOS_SPACE_HPP

#include <Kokkos_Core.hpp>

extern "C" {
#include "backend/kokkos/entry.h"
}

using space = Kokkos::DefaultExecutionSpace;
using memory = space::memory_space;
using range_policy = Kokkos::RangePolicy<space, Kokkos::IndexType<amg_local>>;
using team_policy = Kokkos::TeamPolicy<space>;
template <class Item, class Memory = memory>
using array = Kokkos::View<Item *, Memory, Kokkos::MemoryUnmanaged>;

constexpr bool on_gpu = !std::is_same<space, Kokkos::DefaultHostExecutionSpace>::value;
constexpr int most_crews = on_gpu ? 32768 : 1024; // of a launch; each leaves one partial sum
constexpr size_t fast_scratch = 24 << 10;

struct kokkos_state {
    int warp;
    double *totals, *partials; // device: AMG_SUMS, and as many for each crew
    Kokkos::Timer clock;
    double stamps[BACKEND_STAMPS];
};

inline kokkos_state &state_of(void *state) { return *static_cast<kokkos_state *>(state); }

inline int divide_up(int64_t a, int64_t b) { return static_cast<int>((a + b - 1) / b); }

// kernels.cpp
kernel_launcher *const *kokkos_kernels();

// primitives.cpp
size_t kokkos_scan(void *state, amg_local *values, amg_local count, void *work);
size_t kokkos_sort(void *state, const uint64_t *from, uint64_t *to, amg_local count, int first_bit,
                   int end_bit, void *work);

#endif
