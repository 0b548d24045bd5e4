#include "peer/peer.h"

#include "comm/group.h"
#include "peer/export.h"

#include <malloc.h>

static void *allocate(void *context, size_t bytes) {
    device *d = context;
    void *memory = device_alloc(d, bytes);
    if (!memory) fault_abort("%s", d->fault.text); /* the library could not tell the other ranks */
    return memory;
}

static void release(void *context, void *memory) { device_free(context, memory); }

static void copy(void *context, void *to, const void *from, size_t bytes, bool from_device) {
    device_wait_for_others(context);
    if (from_device)
        device_copy(context, to, from, bytes);
    else
        device_upload(context, to, from, bytes, CAUSE_OUTPUT);
    device_wait(context);
}

static void check_fit(const peer *p, peer_sizes sizes, fault *f) {
    const peer_adapter *a = p->adapter;
    const backend *b = &p->comm->device->backend;
    const char *name = options_choice(p->request.options, "solver");
    if (b->separate_memory && !b->is_gpu)
        fault_set(f, AMGSCALE_MACHINE, "--solver %s cannot reach the memory of --backend %s", name, b->name);
    if (b->is_gpu && !a->runs_on_gpu)
        fault_set(f, AMGSCALE_MACHINE, "this %s was built without CUDA; run it with --backend cpu", name);
    if (!b->is_gpu && !a->runs_on_cpu)
        fault_set(f, AMGSCALE_MACHINE, "--solver %s needs the cuda back end, and this run has %s", name,
                  b->name);
    if (a->one_rank_only && p->comm->size > 1)
        fault_set(f, AMGSCALE_BAD_INPUT, "--solver %s runs on one rank only", name);
    if (a->global_bytes == sizeof(int32_t) && sizes.unknowns > INT32_MAX)
        fault_set(f, AMGSCALE_MACHINE, "%s unknowns need a build of %s with 64-bit indices",
                  phrase_count(sizes.unknowns).text, name);
}

/* Our warm set-up finds its pages mapped already, so the library's should too. */
static void pool_host_memory(void) {
#ifdef M_MMAP_MAX
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, -1);
#endif
}

void peer_open(peer *p, const peer_adapter *adapter, comm *c, const options *o, peer_sizes sizes,
               MPI_Comm group, fault *f) {
    device *d = c->device;
    const backend *b = &d->backend;
    *p = (peer){adapter,
                {o, c->mpi, sizes.most_entries, b->is_gpu, c->gpu_aware, b->gpu_number, b->free_bytes,
                 allocate, release, copy, d},
                c};
    check_fit(p, sizes, f);
    if (group_agree(group, f)) return;
    if (o->pool == SWITCH_ON) pool_host_memory();
    adapter->open(&p->request, &p->version, &p->settings, f);
    p->opened = true;
    group_agree(group, f);
}

void peer_load(peer *p, const linear_system *system) {
    comm *c = p->comm;
    device *d = c->device;
    const matrix *a = &system->a;
    p->system = system;
    check_create(d, &p->check, a);
    p->x = DEVICE_NEW(d, double, a->space.own + a->space.ghosts);
    p->r = DEVICE_NEW(d, double, a->rows.rows);
    peer_system exported = export_system(d, system, p->adapter);
    if (!comm_agree(c)) {
        exported.rhs_norm = p->rhs_norm = copy_with_norm(c, a->rows.rows, system->b, p->r);
        p->adapter->load(&exported, &d->fault);
        device_wait_for_others(d);
    }
    export_free(d, &exported, p->adapter);
    pool_trim(&d->pool); /* the library may allocate for itself */
    comm_agree(c);
}

void peer_set_up(peer *p) {
    device *d = p->comm->device;
    p->adapter->set_up(&d->fault);
    device_wait_for_others(d);
}

solve_result peer_solve(peer *p) {
    device *d = p->comm->device;
    const options *o = p->request.options;
    solve_result result = {.rhs_norm = p->rhs_norm, .residual = 1};
    for (bool from_zero = true; !result.outcome; from_zero = false) {
        result.iterations += p->adapter->solve(from_zero, o->max_it - result.iterations, p->x, &d->fault);
        device_wait_for_others(d);
        if (device_failed(d)) break;
        /* Whatever made it stop, only the true residual counts. */
        result.outcome = CG_CONVERGED;
        check_judge(&result, check_residual(p->comm, &p->check, p->system->b, p->x, p->r), o->rtol,
                    o->max_it);
    }
    if (result.outcome == CG_STAGNATED) result.outcome = CG_PEER_STOPPED;
    return result;
}

peer_findings peer_describe(const peer *p) {
    peer_findings found = {0};
    if (p->adapter->describe) p->adapter->describe(&found);
    for (size_t i = 0; i < found.history.count; i++) ((double *)found.history.items)[i] /= p->rhs_norm;
    return found;
}

void peer_tear_down(peer *p) { p->adapter->tear_down(); }

void peer_close(peer *p) {
    if (!p->adapter) return;
    device *d = p->comm->device;
    if (p->opened) p->adapter->close();
    check_free(d, &p->check);
    device_free(d, p->x), device_free(d, p->r);
    list_free(&p->version), list_free(&p->settings);
    *p = (peer){0};
}
