/* The team primitives of one_lane.h, for teams that lie side by side in a warp. GPUs and the emulated device
 * share this arithmetic, so that it is tested at 64 lanes without such a GPU. The back end defines first:
 *
 *   warp_mask                     an unsigned type with a bit for each lane of a warp
 *   lanes_in(mask)                how many of its bits are set
 *   warp_lane(t)                  the caller's place in its warp
 *   warp_ballot(t, flag)          the mask of the lanes that passed true
 *   warp_read(t, value, lane)     the value that this lane of the warp passed
 *
 * With AMG_TEAM_INSTRUCTIONS, it has team_read and team_any in place of the last. */
#ifndef AMG_KERNELS_WARPS_H
#define AMG_KERNELS_WARPS_H

#include "kernels/team.h"

AMG_KERNEL int place_in_warp(amg_team t, int lane) { return warp_lane(t) - t.lane + lane; }

#ifndef AMG_TEAM_INSTRUCTIONS
AMG_KERNEL uint32_t team_read(amg_team t, uint32_t value, int lane) {
    return t.width == 1 ? value : warp_read(t, value, place_in_warp(t, lane));
}

AMG_KERNEL bool team_any(amg_team t, bool flag) { return t.width == 1 ? flag : warp_ballot(t, flag) != 0; }
#endif

/* No shift is by the mask's whole width, which is undefined. */
AMG_KERNEL amg_local team_rank(amg_team t, bool flag, amg_local *total) {
    const int mask_bits = 8 * sizeof(warp_mask);
    warp_mask flags = flag;
    if (t.width > 1)
        flags = warp_ballot(t, flag) >> place_in_warp(t, 0) & ~(warp_mask)0 >> (mask_bits - t.width);
    *total = lanes_in(flags);
    return lanes_in(flags & (((warp_mask)1 << t.lane) - 1));
}

#endif
