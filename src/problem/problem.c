#include "problem/problem.h"

#include "comm/group.h"

bool problem_describe(linear_problem *p, options *o, int ranks, fault *f) {
    return poisson_describe(&p->poisson, o, ranks, f);
}

amgscale_status problem_load(linear_problem *p, const options *o, MPI_Comm group, fault *f) {
    (void)o;
    int rank = 0;
    MPI_Comm_rank(group, &rank);
    p->unknowns = p->poisson.unknowns, p->nonzeros = p->poisson.nonzeros, p->largest = p->poisson.largest;
    poisson_part(&p->poisson, rank, &p->own);
    grid_locate(&p->poisson.model.mesh, rank, p->place);
    return group_agree(group, f);
}

linear_system problem_assemble(comm *c, linear_problem *p) { return poisson_assemble(c, &p->poisson); }

double problem_error(comm *c, const linear_problem *p, const double *x) {
    return poisson_error(c, &p->poisson, x);
}

void problem_free(linear_problem *p) { *p = (linear_problem){0}; }
