/* The steps of set-up, one file each. All are collective unless they say otherwise. */
#ifndef AMG_AMG_STEPS_H
#define AMG_AMG_STEPS_H

#include "amg/amg.h"
#include "kernels/prolongator.h"

/* What set-up knows of a level's rows, in device memory. */
typedef struct {
    amg_key *key; /* with room for ghosts */
    diagonal_scaling scaling;
    mode_table modes;       /* of a system */
    const double *vector;   /* the smoothest of a scalar problem; ones if it is absent */
    const amg_local *order; /* optional: the layout's order, which puts rows of similar length together */
    double *scale_for_p;    /* of a coarse level: its scale, with the ghosts of the P that leads to it */
} row_facts;

/* strength.c. A survey measures each row's links. `sums` are those of kernels/strength.h, if they are wanted.
 * It takes over `field`.
 */
typedef struct {
    double *weight, *largest;             /* device */
    amg_local *field;                     /* device; optional */
    double gershgorin;                    /* of this rank's rows */
    double dense_entries, sums[AMG_SUMS]; /* of all ranks */
} link_survey;

link_survey survey_links(comm *c, const matrix *a, const double *scale, amg_local *field, double entries,
                         bool adds_up);
void survey_free(device *d, link_survey *s);

/* Local. The strong links, and the matrix with its weak ones lumped. That has no columns if it equals `a`. */
typedef struct {
    csr strong, filtered;
    double *diagonal; /* of the filtered matrix */
} graded_links;

graded_links grade_links(device *d, const matrix *a, const link_survey *s, const double *vector, double theta,
                         bool filters);
void graded_links_free(device *d, graded_links *links);

/* The rows or nodes that give the next level its own. Starts zeroed. */
typedef struct {
    amg_global *of_row; /* each one's root by its number among the roots, or NO_AGGREGATE; with ghosts */
    amg_global *spare;  /* as long, for the search */
    amg_local *root_position; /* a scan over those that are roots */
    amg_global first_root;    /* the number of this rank's first */
    partition roots;          /* by rank */
} root_set;

/* roots.c. The first is local, and the ranks must agree after it. The second takes the flags in
 * `root_position`, and numbers the roots in `of_row`. */
root_set roots_begin(device *d, const matrix *a);
void roots_number(comm *c, const matrix *a, root_set *g);
void roots_free(device *d, root_set *g);

/* aggregate.c. Gives every row that has a strong link a root. */
void find_aggregates(comm *c, const matrix *a, csr strong, amg_key *key, root_set *g);

/* A level while it is being coarsened. */
typedef struct {
    const amg_level *level;
    const row_facts *rows;
    const link_survey *survey;
    double theta; /* of --strength; 0 leaves it to the coarsening */
    bool is_stretched;
    bool keeps; /* what an update needs */
    root_set g;

    graded_links links;
    double *rest, *largest_pull; /* of classical coarsening: see kernels/classical.h */
    mode_table coarse_modes;     /* of a system, once it has its P */
} coarsening_task;

/* A way to coarsen. */
typedef struct {
    const char *name;
    /* Optional, and ends in no agreement. Does what needs no eigenvalue. */
    void (*prepare)(comm *c, coarsening_task *t);
    void (*choose_roots)(comm *c, coarsening_task *t);
    /* The own rows of P, not connected. `owners` are those of the coarse rows. */
    matrix (*interpolate)(comm *c, coarsening_task *t, const partition *owners);
} coarsening;

extern const coarsening smoothed_aggregation, plain_aggregation; /* aggregation.c */
extern const coarsening classical_coarsening;                    /* classical.c */
extern const coarsening nodal_aggregation;                       /* nodal.c */

/* choice.c. All are local. The first two settle what the settings leave open, and the second takes level 0's
 * survey. */
mode_table modes_in_effect(device *d, const amg_settings *settings, const linear_system *system);
void choose_method(amg_hierarchy *h, row_facts *rows, const link_survey *survey);
int coarse_rows_for(double entries);
const coarsening *method_for(const amg_hierarchy *h, const row_facts *rows);
double most_entries_in_ap(const coarsening *method, const amg_level *fine);
const coarsening *method_if_too_dense(const coarsening *method, const amg_level *fine,
                                      const amg_level *coarse); /* or NULL */

/* prolongator.c. Both are local. In the first, row i has `vector[i]`, or 1, in the column `column[i]`, if
 * that is not NO_AGGREGATE. The second takes over `product`, and needs the arguments from `aggregate` to
 * `most`. */
matrix one_entry_a_row(comm *c, amg_local rows, const amg_global *column, const double *vector,
                       const partition *owners);
matrix thin_out(device *d, matrix product, prolongator_args k);

/* agglomerate.c. The first is local, and turns the division by roots into the owners of the next level. */
void merge_ranks(partition *owners, const amg_settings *settings);
bool is_worth_replicating(const comm *c, const amg_level *level, const amg_settings *settings);

/* replicate.c. Gives every rank all rows of the coarse level, and new arrays of their keys, modes and floors.
 * Renumbers the fine level's P and R to match. With `keeps`, the level keeps the earlier ones too. */
void replicate_level(comm *c, amg_level *fine, amg_level *coarse, row_facts *facts, double **floor,
                     bool keeps);

/* The same for an update, which needs only new arrays of values and floors. */
void replicate_values(comm *c, const amg_level *coarse, csr *a, double **floor);

/* spectrum.c. Estimates the largest eigenvalue of the level's operator, using the level's vectors.
 * The ranks must have agreed since those were made. */
double estimate_lambda(comm *c, const amg_level *level, const row_facts *rows, int steps);

/* galerkin.c. The first takes over `own_p`, and makes fine->p, fine->r and coarse->a. If A P has too many
 * entries, it gives up, and coarse->entries is infinite. The second connects or replicates that matrix, and
 * returns the facts of its rows. */
void multiply_through(comm *c, amg_level *fine, amg_level *coarse, const coarsening_task *t, matrix own_p,
                      double most_in_ap);
row_facts finish_coarse_level(comm *c, amg_level *fine, amg_level *coarse, coarsening_task *t);

/* Both, for an update: gives coarse->a new values, and returns the scales of its rows. */
row_facts renew_coarse_level(comm *c, amg_level *fine, amg_level *coarse, const row_facts *rows);

/* transfers.c. Local. Makes the operators of P and R, whose layouts are there. `coarse_scale` has the ghosts
 * of P. */
void store_transfers(device *d, const amg_settings *settings, amg_level *level, const double *fine_scale,
                     const double *coarse_scale);

/* storage.c. The first is local, and replaces the level's operator. The second is for a finished hierarchy of
 * a system in FIXED16, whose levels still have their values and scales. It ends in agreement. */
void store_level(device *d, const amg_hierarchy *h, amg_level *level, const layout *a_layout,
                 const row_facts *rows);
void settle_storage(comm *c, amg_hierarchy *h, const amg_key *key);

/* direct.c. Local. The level must be whole on this rank. */
void invert_level(device *d, const amg_hierarchy *h, amg_level *level, const double *scale);
void solve_directly(device *d, const amg_level *level, amg_precision precision);

#endif
