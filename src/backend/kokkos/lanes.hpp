// The primitives of kernels/one_lane.h for Kokkos, which has no portable shuffle or vote.
//
// The teams that run in step make up a crew, which is one Kokkos team of at most a warp. Its lanes exchange
// values through scratch memory, between barriers.
#ifndef AMG_BACKEND_KOKKOS_LANES_HPP
#define AMG_BACKEND_KOKKOS_LANES_HPP

#include "backend/kokkos/space.hpp"
#include "kernels/team.h"

#define AMG_KERNEL static KOKKOS_FORCEINLINE_FUNCTION
#define AMG_UNROLL // no pragma suits both passes of a GPU compiler, and these loops have small constant
                   // bounds
#define AMG_BATCH (on_gpu ? 4 : 1)

#define READ_ONCE(address) (*(address))
AMG_KERNEL void prefetch(const void *) {}
AMG_KERNEL void prefetch_near(const void *) {}

// One lane's view of its crew. A team's `members` is the address of this.
struct crew {
    const team_policy::member_type &member;
    volatile uint32_t *offers; // one for each lane
};

AMG_KERNEL const crew &crew_of(amg_team t) {
    return *reinterpret_cast<const crew *>(t.members); // NOLINT(performance-no-int-to-ptr)
}

AMG_KERNEL void team_sync(amg_team t) {
    if (t.width > 1) crew_of(t).member.team_barrier();
}

// Returns the offers of this lane's team, which hold until its next team_sync().
AMG_KERNEL volatile uint32_t *team_offer(amg_team t, uint32_t value) {
    volatile uint32_t *mine = crew_of(t).offers + crew_of(t).member.team_rank();
    *mine = value;
    team_sync(t);
    return mine - t.lane;
}

AMG_KERNEL uint32_t team_read(amg_team t, uint32_t value, int lane) {
    if (t.width == 1) return value;
    value = team_offer(t, value)[lane];
    team_sync(t);
    return value;
}

AMG_KERNEL bool team_any(amg_team t, bool flag) {
    if (t.width == 1) return flag;
    volatile uint32_t *vote = crew_of(t).offers;
    team_offer(t, 0);
    if (flag) *vote = 1;
    team_sync(t);
    flag = *vote;
    team_sync(t);
    return flag;
}

AMG_KERNEL amg_local team_rank(amg_team t, bool flag, amg_local *total) {
    *total = flag;
    if (t.width == 1) return 0;
    const volatile uint32_t *flags = team_offer(t, flag);
    amg_local lower = 0, all = 0;
    for (int lane = 0; lane < t.width; lane++) {
        if (lane == t.lane) lower = all;
        all += static_cast<amg_local>(flags[lane]);
    }
    team_sync(t);
    *total = all;
    return lower;
}

AMG_KERNEL amg_local atomic_read(const amg_local *slot) {
    return *static_cast<const volatile amg_local *>(slot);
}

AMG_KERNEL amg_local atomic_claim(amg_local *slot, amg_local expected, amg_local value) {
    return Kokkos::atomic_compare_exchange(slot, expected, value);
}

AMG_KERNEL amg_local atomic_add(amg_local *count, amg_local amount) {
    return Kokkos::atomic_fetch_add(count, amount);
}

AMG_KERNEL void atomic_raise(uint64_t *most, uint64_t value) {
    if (value > *most) static_cast<void>(Kokkos::atomic_fetch_max(most, value));
}

#endif
