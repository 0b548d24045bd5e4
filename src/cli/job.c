#include "cli/job.h"

#include "cli/commands.h"
#include "comm/aware.h"
#include "comm/group.h"
#include "comm/last_words.h"
#include "comm/watch.h"
#include "record/provenance.h"

#include <stdlib.h>

static void run_under_mpi(job_steps steps, report *r, int argc, char **argv, fault *f) {
    MPI_Init(NULL, NULL);
    /* Other ranks may have seen another config file, or none. */
    MPI_Bcast(&r->options, sizeof r->options, MPI_BYTE, 0, MPI_COMM_WORLD);
    MPI_Bcast(f, sizeof *f, MPI_BYTE, 0, MPI_COMM_WORLD);
    if (f->status) return;
    watch_start(r->options.timeout);
    steps.run(r, argc, argv, f);
}

int job_main(job_steps steps, int argc, char **argv) {
    fault f = {0};
    report *r = HOST_NEW(report, 1);
    bool understood = steps.read_options(&r->options, argc, argv, &f);
    if (understood || launcher_rank() >= 0) {
        provenance_of_environment(&r->environment); /* before MPI_Init adds variables of its own */
        bool wants_gpu = r->options.backend == BACKEND_AUTO || r->options.backend == BACKEND_CUDA;
        if (understood && wants_gpu && launcher_node_rank() >= 0)
            backend_choose_gpu_early(launcher_node_rank());
        run_under_mpi(steps, r, argc, argv, &f);
    }
    report_free(r);
    free(r);
    return exit_with(&f);
}

void job_describe(report *r, const machine *m, const int at[3], int argc, char **argv) {
    const device_identity *identity = &m->device->backend.identity;
    rank_place mine = {m->rank, m->node_number, at[0], at[1], at[2]};
    provenance_of_rank(&mine, identity);
    r->places = group_gather(m->group, &mine, 1, sizeof mine);
    provenance_of_build(&r->provenance);
    provenance_of_run(&r->provenance, identity, argc, argv);
}

amgscale_status job_agree_to_start(const report *r, const machine *m, fault *f) {
    if (!group_agree(m->group, f) && r->options.out[0]) last_words_go_beside(r->options.out);
    return f->status;
}
