/* A team is a group of lanes that work on one item and share scratch memory. */
#ifndef AMG_KERNELS_TEAM_H
#define AMG_KERNELS_TEAM_H

#include "base/types.h"

enum { AMG_SUMS = 3 };

typedef struct {
    int lane, width;  /* the width is a power of two, at most the back end's warp */
    uint64_t members; /* the back end's own name for these lanes */
    void *scratch;    /* aligned to 8 bytes, and not cleared */
    double *sums;     /* this lane's share of the launch's sums */
} amg_team;

#endif
