/* Fewer ranks on coarse levels. Aggregates are numbered in the order of their roots' ranks, so merging
 * consecutive ranks only moves the bounds between ranges: no row changes its number. */
#include "amg/steps.h"

static int ranks_wanted(amg_global rows, int active, const amg_settings *settings) {
    if (rows <= settings->coarse_rows) return 1;
    /* Halving keeps the groups even. Only the last level is ever gathered on one rank. */
    while (active > 2 && rows / active < settings->rank_rows) active = (active + 1) / 2;
    return active;
}

void merge_ranks(partition *owners, const amg_settings *settings) {
    const amg_global total = partition_total(owners);
    const int active = partition_active_ranks(owners), wanted = ranks_wanted(total, active, settings);
    /* From the last rank down: the first active rank of each group takes all rows up to the next group. */
    amg_global next_group = total, next_rank = total;
    for (int rank = owners->ranks - 1, place = active; rank >= 0; rank--) {
        amg_global first = owners->first[rank];
        if (first < next_rank) {
            place--;
            bool leads = !place || (int64_t)place * wanted / active != (int64_t)(place - 1) * wanted / active;
            if (leads) next_group = first;
        }
        next_rank = first;
        owners->first[rank] = next_group;
    }
}
