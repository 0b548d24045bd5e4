/* Sets a solver up and takes it down. */
#include "solver/solver.h"

#include "solver/methods.h"

#include <stdlib.h>

static void allocate_vectors(solver *s, int restart) {
    device *d = s->comm->device;
    const amg_local rows = rows_of(s), columns = s->layout.columns;
    const bool restarted = s->ksp == KSP_GMRES || s->ksp == KSP_GCR;
    s->x = DEVICE_NEW(d, double, s->check.layout.columns);
    if (!restarted) s->p = DEVICE_NEW(d, double, columns);
    s->r = DEVICE_NEW(d, double, rows);
    s->inner.x = s->reordered.source ? DEVICE_NEW(d, double, rows) : s->x;
    s->inner.r = s->reordered.source ? DEVICE_NEW(d, double, rows) : s->r;
    if (!restarted) s->q = DEVICE_NEW(d, double, rows);
    if (restarted) s->basis = basis_create(d, rows, columns, AMG_MIN(restart, s->max_it));
    if (s->ksp == KSP_PIPECG) s->pipelined = DEVICE_NEW(d, double, (size_t)rows *PIPECG_VECTORS);
    if (s->ksp != KSP_CG) return;
    s->sums = DEVICE_ZEROS(d, double, CG_SUMS);
    s->progress = DEVICE_ZEROS(d, cg_progress, 1);
}

/* The methods other than CG take their scalar steps on the host, which no graph can hold. */
static void choose_graph(solver *s, int wanted) {
    device *d = s->comm->device;
    const backend *b = &d->backend;
    const bool queued = comm_can_record(s->comm);
    s->graph = queued && s->ksp == KSP_CG && b->graph_begin ? wanted : GRAPH_OFF;
    if (s->graph == GRAPH_ON && !b->graphs_loop) s->graph = GRAPH_STEP;
    if (s->graph == GRAPH_ON && s->pc.schwarz && !schwarz_fits_loop(d, s->pc.schwarz)) s->graph = GRAPH_STEP;
    s->runs_ahead = queued && wanted == GRAPH_ON && !b->graphs_loop && b->wait;
    s->needs_warming = s->graph != GRAPH_OFF && s->comm->gpu_aware && s->comm->node_size < s->comm->size;
}

static int rows_of_a_node(const solver *s) {
    return s->system->modes.block ? s->system->modes.block : s->settings.block_size;
}

/* Schwarz's blocks follow the given order, and so does the deflation of floating parts. */
static const linear_system *choose_order(solver *s, const solver_settings *o) {
    device *d = s->comm->device;
    const linear_system *system = s->system;
    if (o->reorder == REORDER_OFF || o->pc == PC_ASM || system->floating.deflated) return system;
    if (o->reorder == REORDER_AUTO && !order_is_poor(d, system->a.rows)) return system;
    s->reordered = reordering_create(d, system, AMG_MAX(rows_of_a_node(s), 1));
    return &s->reordered.system;
}

/* Rounding that keeps the row sums changes the energy of a smooth vector only by its own size, unless large
 * entries of both signs cancel. */
static bool suits_fp32(const solver *s, const amg_settings *settings) {
    const amg_hierarchy *h = s->pc.amg;
    return h && s->ksp == KSP_CG && settings->precision == FP32 && settings->format == FORMAT_SLICES &&
           h->level[0].entries >= NARROW_ENTRIES && h->ones_are_smooth && !amg_is_stretched(h) &&
           !s->system->floating.deflated;
}

/* With only a system's translations, P misses its rotations, which leaves CG some small eigenvalues. It
 * removes each once if the cycle is linear. A cycle that rounds its vectors is not, and they come back. */
static bool needs_fp64_vectors(const solver *s) {
    const int translations = AMG_MAX(s->system->fields, rows_of_a_node(s));
    return translations > 1 && s->system->modes.count <= translations;
}

static amg_settings settings_for_amg(const solver *s) {
    const solver_settings *o = &s->settings;
    const int fields = s->system->fields;
    return (amg_settings){.precision = o->mixed_precision && !needs_fp64_vectors(s) ? FP32 : FP64,
                          .stored = o->mixed_precision ? FP32 : FP64,
                          .format = o->library_products ? FORMAT_LIBRARY : FORMAT_SLICES,
                          .coarsening = o->coarsening,
                          .strength = o->strength,
                          .block_size = o->block_size,
                          .fields = !o->block_size || o->block_size == fields ? fields : 0,
                          .unsymmetric = s->system->unsymmetric,
                          .expects_updates = o->expects_updates,
                          .coarse_rows = o->coarse_rows,
                          .rank_rows = o->rank_rows,
                          .lanczos_steps = o->lanczos_steps,
                          .level_done = s->observer.level_done,
                          .context = s->observer.context};
}

/* The matrix of the methods, and that of the check. */
static void store_matrices(solver *s) {
    device *d = s->comm->device;
    device_scope(d, 0, OP_FORMAT);
    s->a = s->narrow ? operator_create_narrow(d, &s->layout)
                     : operator_create(d, &s->layout, (entry_scaling){0}, FP64);
    if (!s->narrow && !layout_needs_rows(&s->layout)) reordering_trim(d, &s->reordered);
    check_create(d, &s->check, s->system);
}

static void finish_setting_up(solver *s) {
    solver_capture(s);
    device_scope(s->comm->device, 0, OP_FORMAT);
    device_wait(s->comm->device);
}

solver *solver_create(comm *c, const linear_system *system, solver_settings settings,
                      solver_observer observer) {
    device *d = c->device;
    solver *s = HOST_NEW(solver, 1);
    *s = (solver){.comm = c,
                  .system = system,
                  .observer = observer,
                  .settings = settings,
                  .rtol = settings.stop.rtol,
                  .ksp = settings.ksp,
                  .max_it = settings.stop.max_it,
                  .fixed_work = settings.stop.fixed_work};
    const amg_settings for_amg = settings_for_amg(s);

    device_scope(d, 0, OP_FORMAT);
    const linear_system *inner = choose_order(s, &settings);
    s->layout = layout_create(d, &inner->a, for_amg.format);
    s->pc = preconditioner_create(c, &settings, &for_amg, inner, &s->layout);

    /* These come last, so that they take the place of set-up's work arrays. */
    s->narrow = suits_fp32(s, &for_amg);
    store_matrices(s);
    allocate_vectors(s, settings.restart);
    if (comm_agree(c)) return s;
    choose_graph(s, settings.graph);
    finish_setting_up(s);
    return s;
}

bool solver_can_update(const solver *s) {
    return s->pc.amg && s->settings.expects_updates && !(s->reordered.source && s->system->floating.deflated);
}

void solver_update(solver *s) {
    comm *c = s->comm;
    device *d = c->device;
    device_scope(d, 0, OP_FORMAT);
    comm_graph_free(d, &s->iteration);
    operator_free(d, &s->a);
    check_free(d, &s->check);
    if (s->reordered.source) reordering_renew(d, &s->reordered, s->system);
    const linear_system *inner = s->reordered.source ? &s->reordered.system : s->system;
    s->layout.rows = inner->a.rows;
    preconditioner_update(c, &s->pc, inner, &s->layout);

    s->narrow = s->narrow && suits_fp32(s, &s->pc.amg->settings);
    store_matrices(s);
    if (comm_agree(c)) return;
    choose_graph(s, s->settings.graph);
    finish_setting_up(s);
}

void solver_capture(solver *s) {
    if (s->graph != GRAPH_OFF) cg_capture(s);
}

void solver_widen(solver *s) {
    device *d = s->comm->device;
    operator_free(d, &s->a);
    s->plain_layout = layout_create(d, s->layout.links, FORMAT_ROWS);
    s->a = operator_create(d, &s->plain_layout, (entry_scaling){0}, FP64);
    s->narrow = false;
    solver_capture(s);
}

bool solver_retreat(solver *s) {
    if (!preconditioner_retreat(&s->pc)) return false;
    solver_capture(s);
    return true;
}

void solver_destroy(solver *s) {
    if (!s) return;
    device *d = s->comm->device;

    comm_graph_free(d, &s->iteration);
    preconditioner_free(d, &s->pc);
    operator_free(d, &s->a);
    layout_free(d, &s->layout);
    check_free(d, &s->check);
    if (s->inner.x != s->x) device_free(d, s->inner.x);
    if (s->inner.r != s->r) device_free(d, s->inner.r);
    reordering_free(d, &s->reordered);
    device_free(d, s->x);
    device_free(d, s->r);
    device_free(d, s->p);
    device_free(d, s->q);
    device_free(d, s->sums);
    device_free(d, s->progress);
    basis_free(d, &s->basis);
    device_free(d, s->pipelined);
    list_free(&s->history);
    free(s);
}
