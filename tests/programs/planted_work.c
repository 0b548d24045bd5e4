/* Audits a solve in which each check of the residual also works behind the ledger's back: a copy of 24 bytes
 * to the host, a launch and an allocation. An MPI and a library each seem to make a copy too. */
#include "comm/watch.h"
#include "problem/poisson.h"
#include "record/audit.h"
#include "record/json.h"
#include "test_job.h"

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
double __real_check_residual(comm *c, const residual_check *check, const double *b, double *x, double *r);

double __wrap_check_residual(comm *c, const residual_check *check, const double *b, double *x, double *r) {
    device *d = c->device;
    const backend *raw = &d->backend;
    if (c->rank == c->size - 1) {
        raw->copy(raw->state, d->mailbox, d->sums, 24, TO_HOST);
        raw->kernels[KERNEL_combine_64](raw->state, &(launch){.count = 1, .width = 1},
                                        &(apply_args){.u = {.x = {b, 1}, .y = r}});
        raw->release(raw->state, raw->allocate(raw->state, 4096), 4096);
        const transfer pretence = {comm_site(c)};
        watch_enter(&pretence);
        raw->copy(raw->state, d->mailbox, d->sums, 16, TO_HOST);
        watch_leave();
        d->in_library = true;
        raw->copy(raw->state, d->sums, d->mailbox, 8, TO_DEVICE);
        d->in_library = false;
    }
    return __real_check_residual(c, check, b, x, r);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

int main(int argc, char **argv) {
    static test_job job;
    json_claim_standard_output(); /* UCX prints its warnings there */
    test_job_open(&job, argc - 1, argv + 1);
    comm *c = job.machine.comm;
    report *r = &job.report;
    audit_check(&c->device->backend, &r->options, &c->device->fault);
    poisson_problem model;
    REQUIRE(!comm_agree(c) && poisson_describe(&model, &r->options, c->size, &(fault){0}));
    linear_system system = poisson_assemble(c, &model);
    solver *s = solver_create(c, &system, options_for_solver(&r->options), (solver_observer){0});
    audit_solve(r, job.machine.group, s);
    if (c->rank == 0) {
        json_print_report(json_standard_output(), r);
        audit_print(json_standard_output(), &r->audit);
    }
    solver_destroy(s);
    linear_system_free(c->device, &system);
    return test_job_close(&job);
}
