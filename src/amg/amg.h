/* Algebraic multigrid. docs/algorithm.md gives the method, and lists the papers that the steps name. */
#ifndef AMG_AMG_AMG_H
#define AMG_AMG_AMG_H

#include "base/method.h"
#include "matrix/operator.h"
#include "matrix/replay.h"
#include "matrix/system.h"

/* What set-up shows of a finished level: its matrices in fp64, before scaling. */
typedef struct {
    int index;
    const matrix *a, *p; /* no `p` on the last level */
    const amg_key *key;  /* device: of level 0's rows */
    bool replicated;
} level_view;

typedef struct {
    amg_precision precision; /* of the cycle's vectors */
    amg_precision stored;    /* of its matrices; with vectors in FP32, those of the levels may be narrower */
    storage_format format;
    int coarsening;  /* a choice of --coarsening */
    double strength; /* 0 for the coarsening's own */
    int block_size, fields;
    int coarse_rows /* 0 to go by the size of the matrix */, rank_rows, lanczos_steps;
    bool unsymmetric;
    bool expects_updates; /* keep what amg_update() needs */
    /* Optional, and called on every rank. */
    void (*level_done)(void *context, const level_view *level);
    void *context;
} amg_settings;

/* What an update needs of a level's set-up, beside P, R and the pattern of A. The arrays are in device
 * memory. */
typedef struct {
    amg_key *key;
    double *vector;           /* the smoothest that P was made for; ones if it is absent */
    double *scale;            /* only until the storage is settled */
    amg_local *root_position; /* this and the next are as in a root_set */
    amg_global first_root;
    int block, coarse_block; /* rows of a node */
    matrix divided_p;        /* these two as they were before the next level was replicated */
    csr divided_r;
    replay ap, rap; /* of the two products that make the next level */
} kept_facts;

/* The cycle works on each level's matrix scaled to a unit diagonal. */
typedef struct {
    partition owners;       /* of the rows as they were made */
    bool replicated;        /* each of several ranks has all rows, and works alone */
    matrix a;               /* level 0 borrows it, and its `owners` */
    double entries;         /* of `a`, on all ranks */
    const char *coarsening; /* the name of the method that made P */
    matrix p; /* has a row for each ghost of `a` too, so that a correction keeps the ghosts up to date */
    amg_local p_entries; /* in the own rows */
    csr r;

    layout a_layout, p_layout, r_layout;
    linear_operator a_op, p_op, r_op;
    double lambda, gershgorin; /* an estimate of the largest eigenvalue, and a bound */
    double *inverse;           /* of a last level that is solved directly */
    bool direct;

    void *b, *x[2], *residual;
    kept_facts kept;
} amg_level;

typedef struct {
    amg_settings settings;
    int count;
    amg_level level[AMG_MAX_LEVELS];
    double floating_rounding; /* that of the system's floating parts; 0 without any */
    bool classical;           /* by the settings, or by the look of the matrix */
    bool ones_are_smooth;     /* a scalar problem, whose smoothest vector is constant */
    bool needs_fp32;          /* for the levels' matrices, in place of FIXED16 */
    bool cautious;            /* smooth by Gershgorin's bounds */
} amg_hierarchy;

/* Local. P without the rows of the ghosts. It shares the level's arrays. */
static inline matrix own_part_of_p(const amg_level *level) {
    matrix own = level->p;
    own.rows.rows = level->a.rows.rows;
    own.rows.entries = level->p_entries;
    return own;
}

/* Collective, and ends in agreement. Borrows the system and the layout of its matrix, and takes over
 * the scaling. `h` starts zeroed and must not move. */
void amg_setup(comm *c, amg_hierarchy *h, const amg_settings *settings, const linear_system *system,
               const layout *fine_layout, diagonal_scaling scaling);

/* Collective, and ends in agreement. The same for a hierarchy that expects updates, once the system has new
 * values in its old pattern. */
void amg_update(comm *c, amg_hierarchy *h, const linear_system *system, const layout *fine_layout,
                diagonal_scaling scaling);

/* Collective. One V-cycle on level[0].b. Returns the result, and leaves this rank's part of its dot product
 * with b in `sum` (device). The result has the same address each time. */
const void *amg_cycle(comm *c, const amg_hierarchy *h, double *sum);

/* Local. The eigenvalue to which the smoother of a level is tuned. */
static inline double amg_smoothing_lambda(const amg_hierarchy *h, int index) {
    return fmax(h->level[index].lambda, h->cautious ? h->level[index].gershgorin : 0);
}

/* Local. Whether level 0 has the large positive entries of stretched elements, by its largest eigenvalue. */
static inline bool amg_is_stretched(const amg_hierarchy *h) { return h->level[0].lambda > 2.6; }

void amg_free(device *d, amg_hierarchy *h);

#endif
